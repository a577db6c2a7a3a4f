// A folder of a browser's file system, such as the origin-private one.

import { chunksOf, noSuchFile, type Chunks, type OpenFile, type WritableFolder } from './folder.js';

const isAbsence = (error: unknown) => /^(NotFound|TypeMismatch)Error$/.test((error as Error).name);

export function isDirectoryHandle(value: unknown): value is FileSystemDirectoryHandle {
  return typeof (value as FileSystemDirectoryHandle | null)?.getDirectoryHandle === 'function';
}

export class HandleFolder implements WritableFolder {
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
    return names;
  }

  async write(name: string, chunks: Chunks): Promise<void> {
    const [parent, own] = await this.#resolve(name, { create: true });
    // The browser writes to a copy, which replaces the file when it is closed.
    const stream = await (await parent.getFileHandle(own, { create: true })).createWritable();
    try {
      for await (const chunk of chunks) await stream.write(chunk as Uint8Array<ArrayBuffer>);
    } catch (error) {
      await stream.abort();
      throw error;
    }
    await stream.close();
  }

  async copy(from: string, to: string): Promise<void> {
    await this.write(to, (await this.open(from)).chunks);
  }

  async remove(name: string): Promise<void> {
    try {
      const [parent, own] = await this.#resolve(name);
      await parent.removeEntry(own);
    } catch (error) {
      if (!isAbsence(error)) throw error;
    }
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
