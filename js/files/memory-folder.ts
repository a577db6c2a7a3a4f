// Files that the caller holds: bytes, blobs, or the files of a dropped folder.

import { chunksOf, noSuchFile, type Folder, type OpenFile } from './folder.js';

export type FileContents = Uint8Array | Blob;

export class MemoryFolder implements Folder {
  #files: ReadonlyMap<string, FileContents>;

  /** Leading folders that all the names share are left out, as a dropped folder's own is. */
  constructor(files: Iterable<readonly [string, FileContents]>) {
    const entries = [...files];
    let root = entries[0]?.[0].replace(/[^/]*$/, '') ?? '';
    while (!entries.every(([name]) => name.startsWith(root))) root = root.replace(/[^/]*\/$/, '');
    this.#files = new Map(entries.map(([name, file]) => [name.slice(root.length), file]));
  }

  /** A folder with the rest of the files. */
  without(isLeftOut: (name: string) => boolean): MemoryFolder {
    const rest = new MemoryFolder([]);
    rest.#files = new Map([...this.#files].filter(([name]) => !isLeftOut(name)));
    return rest;
  }

  describe(name: string): string {
    return name ? `'${name}'` : 'the given files';
  }

  async open(name: string): Promise<OpenFile> {
    // Files that were picked one by one have lost their folders.
    const file = this.#files.get(name) ?? this.#files.get(name.replace(/.*\//, ''));
    if (!file) throw noSuchFile(this.describe(name));
    if (ArrayBuffer.isView(file)) return { size: file.length, chunks: [file] };
    return { size: file.size, chunks: chunksOf(file.stream()) };
  }

  async list(subfolder: string): Promise<string[]> {
    const within = [...this.#files.keys()].filter((name) => name.startsWith(subfolder));
    return [...new Set(within.map((name) => name.slice(subfolder.length).replace(/\/.*/s, '/')))];
  }
}
