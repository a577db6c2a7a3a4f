// A folder of a browser's file system, such as the origin-private one.

import {
  chunksOf,
  noSuchFile,
  type Chunks,
  type Folder,
  type OpenFile,
  type WritableFolder,
} from './folder.js';

const isAbsence = (error: unknown) => /^(NotFound|TypeMismatch)Error$/.test((error as Error).name);

function ignoreAbsence(error: unknown): undefined {
  if (isAbsence(error)) return undefined;
  throw error;
}

/** The browser writes to a copy, which replaces the file when it is closed. */
export async function replaceContents(file: FileSystemFileHandle, chunks: Chunks): Promise<void> {
  const stream = await file.createWritable();
  try {
    for await (const chunk of chunks) await stream.write(chunk as Uint8Array<ArrayBuffer>);
  } catch (error) {
    await stream.abort();
    throw error;
  }
  await stream.close();
}

export function isDirectoryHandle(value: unknown): value is FileSystemDirectoryHandle {
  return typeof (value as FileSystemDirectoryHandle | null)?.getDirectoryHandle === 'function';
}

export function isFileHandle(value: unknown): value is FileSystemFileHandle {
  return typeof (value as FileSystemFileHandle | null)?.createWritable === 'function';
}

export class HandleFolder implements WritableFolder {
  readonly startsFilesEmpty = true;
  readonly #root: FileSystemDirectoryHandle;

  constructor(root: FileSystemDirectoryHandle) {
    this.#root = root;
  }

  describe(name: string): string {
    return `'${this.#root.name}/${name}'`;
  }

  async open(name: string): Promise<OpenFile> {
    try {
      const [parent, own] = await this.#resolve(name);
      const file = await (await parent.getFileHandle(own)).getFile();
      return { size: file.size, chunks: chunksOf(file.stream()) };
    } catch (cause) {
      throw isAbsence(cause) ? noSuchFile(this.describe(name), { cause }) : cause;
    }
  }

  async list(subfolder: string): Promise<string[]> {
    const names: string[] = [];
    try {
      const [directory] = await this.#resolve(subfolder);
      const entries = directory as unknown as AsyncIterable<[string, FileSystemHandle]>;
      for await (const [name, { kind }] of entries) names.push(kind === 'file' ? name : `${name}/`);
    } catch (error) {
      if (!isAbsence(error)) throw error;
    }
    // Those are Chromium's copies of the files that are being written.
    return names.filter((name) => !name.endsWith('.crswap'));
  }

  async write(name: string, chunks: Chunks): Promise<void> {
    const [parent, own] = await this.#resolve(name, { create: true });
    const existing = await parent.getFileHandle(own).catch(ignoreAbsence);
    const file = existing ?? (await parent.getFileHandle(own, { create: true }));
    try {
      await replaceContents(file, chunks);
    } catch (error) {
      if (!existing) await parent.removeEntry(own).catch(() => undefined);
      throw error;
    }
  }

  async copy(from: string, to: string): Promise<void> {
    await this.write(to, (await this.open(from)).chunks);
  }

  remove(name: string): Promise<void> {
    return this.#removeEntry(name).catch(ignoreAbsence);
  }

  removeFolder(subfolder: string): Promise<void> {
    return this.#removeEntry(subfolder.slice(0, -1), { recursive: true }).catch(ignoreAbsence);
  }

  async isSameAs(other: Folder): Promise<boolean> {
    return other instanceof HandleFolder && this.#root.isSameEntry(other.#root);
  }

  async #removeEntry(name: string, options?: FileSystemRemoveOptions): Promise<void> {
    const [parent, own] = await this.#resolve(name);
    await parent.removeEntry(own, options);
  }

  async #resolve(
    name: string,
    options?: FileSystemGetDirectoryOptions,
  ): Promise<[FileSystemDirectoryHandle, string]> {
    const parts = name.split('/');
    const own = parts.pop()!;
    let parent = this.#root;
    for (const part of parts) parent = await parent.getDirectoryHandle(part, options);
    return [parent, own];
  }
}
