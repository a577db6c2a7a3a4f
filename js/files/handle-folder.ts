// A folder of a browser's file system, such as the origin-private one.

import { chunksOf, noSuchFile, type Folder, type OpenFile } from './folder.js';

/** Ends the name of Chromium's copy of a file that is being written. */
export const SWAP = '.crswap';
/** Ends the name of our own such copy. */
export const DRAFT = '.tensorloom-draft';
/** Ends the name of a finished copy. It counts as the file once the old one is gone. */
export const SUCCESSOR = '.tensorloom-next';

const isAbsence = (error: unknown) => /^(NotFound|TypeMismatch)Error$/.test((error as Error).name);

export function ignoreAbsence(error: unknown): undefined {
  if (isAbsence(error)) return undefined;
  throw error;
}

export function isDirectoryHandle(value: unknown): value is FileSystemDirectoryHandle {
  return typeof (value as FileSystemDirectoryHandle | null)?.getDirectoryHandle === 'function';
}

export class HandleFolder implements Folder {
  readonly startsFilesEmpty = true;
  readonly root: FileSystemDirectoryHandle;

  constructor(root: FileSystemDirectoryHandle) {
    this.root = root;
  }

  describe(name: string): string {
    return `'${this.root.name}/${name}'`;
  }

  async open(name: string): Promise<OpenFile> {
    try {
      const [parent, own] = await this.resolve(name);
      const handle = await parent.getFileHandle(own).catch(ignoreAbsence);
      const file = await (handle ?? (await parent.getFileHandle(own + SUCCESSOR))).getFile();
      return { size: file.size, chunks: chunksOf(file.stream()) };
    } catch (cause) {
      throw isAbsence(cause) ? noSuchFile(this.describe(name), { cause }) : cause;
    }
  }

  async list(subfolder: string): Promise<string[]> {
    const names = new Set<string>();
    try {
      const [directory] = await this.resolve(subfolder);
      const entries = directory as unknown as AsyncIterable<[string, FileSystemHandle]>;
      for await (const [name, { kind }] of entries)
        names.add(kind === 'file' ? name.replace(SUCCESSOR, '') : `${name}/`);
    } catch (error) {
      ignoreAbsence(error);
    }
    return [...names].filter((name) => !name.endsWith(SWAP) && !name.endsWith(DRAFT));
  }

  async enter(subfolder: string): Promise<Folder> {
    return new HandleFolder((await this.resolve(subfolder))[0]);
  }

  /** The folder that a file is directly in, and its name there. */
  protected async resolve(
    name: string,
    options?: FileSystemGetDirectoryOptions,
  ): Promise<[FileSystemDirectoryHandle, string]> {
    const parts = name.split('/');
    const own = parts.pop()!;
    let parent = this.root;
    for (const part of parts) parent = await parent.getDirectoryHandle(part, options);
    return [parent, own];
  }
}
