// Files that the caller holds: bytes, blobs, or the files of a dropped folder or an archive.

import { chunksOf, noSuchFile, type Folder, type OpenFile } from './folder.js';
import { isLitter } from './litter.js';

export type FileContents = Uint8Array | Blob;

type Entries = readonly (readonly [string, FileContents])[];

const below = (root: string, entries: Entries): Entries =>
  entries.flatMap(([name, file]) =>
    name.startsWith(root) ? [[name.slice(root.length), file]] : [],
  );

// Made out here so that it does not keep the parent's files alive.
const describingBelow = (subfolder: string, describe: Folder['describe']) => (name: string) =>
  describe(subfolder + name);

const describeGiven = (name: string) => (name ? `'${name}'` : 'the given files');

export class MemoryFolder implements Folder {
  readonly describe: (name: string) => string;
  readonly #files: ReadonlyMap<string, FileContents>;

  constructor(files: Iterable<Entries[number]>, describe = describeGiven) {
    this.#files = new Map(files);
    this.describe = describe;
  }

  /** Leading folders that all the names share are left out, as a dropped folder's own is. */
  static ofDropped(entries: Entries): MemoryFolder {
    const names = entries.map(([name]) => name).filter((name) => !isLitter(name));
    let root = names[0]?.replace(/[^/]*$/, '') ?? '';
    while (!names.every((name) => name.startsWith(root))) root = root.replace(/[^/]*\/$/, '');
    return new MemoryFolder(below(root, entries));
  }

  /** A folder with the rest of the files. */
  without(isLeftOut: (name: string) => boolean): MemoryFolder {
    return new MemoryFolder(
      [...this.#files].filter(([name]) => !isLeftOut(name)),
      this.describe,
    );
  }

  async enter(subfolder: string): Promise<Folder> {
    return new MemoryFolder(
      below(subfolder, [...this.#files]),
      describingBelow(subfolder, this.describe),
    );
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
