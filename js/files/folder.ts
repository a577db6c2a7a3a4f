// A folder of files wherever it is: on disk, on a server, in memory or in a browser's file system.

import { hasCode, invalidArgument, OpError } from '../base/errors.js';
import type { Fetch } from './fetch-file.js';
import type { Retries } from './retries.js';

/** A file's contents. A piece may be overwritten once the next is asked for. */
export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface OpenFile {
  /** Unless a server does not say. */
  readonly size: number | undefined;
  /** Whether a server calls it HTML, as some do whatever they send. */
  readonly isServedAsPage?: boolean;
  readonly chunks: Chunks;
}

/** How a server is asked for one file. */
export interface Requests {
  readonly signal: AbortSignal;
  readonly fetch: Fetch | undefined;
  readonly retries: Retries;
}

/** Names are relative, with `/` between their parts. */
export interface Folder {
  /** Whether it is on a server, and so cannot be listed. */
  readonly isRemote?: boolean;
  /** Whether a new file is there, empty, from the start of its writing. */
  readonly startsFilesEmpty?: boolean;
  /** The folder's path as a name in its parent, if the path need not have meant a folder. */
  readonly inParent?: Required<Place>;
  /** A file's path or URL, for messages. */
  describe(name: string): string;
  /** Throws `NOT_FOUND`. A server's folder needs `requests`. */
  open(name: string, requests?: Requests): Promise<OpenFile>;
  /** What is directly in a subfolder, given as `''` or `'a/b/'`. Folders' names end in `/`. */
  list(subfolder: string): Promise<string[]>;
  /** A subfolder that `list('')` gave, as a folder of the same kind. */
  enter?(subfolder: string): Promise<Folder>;
}

export interface WritableFolder extends Folder {
  /** Replaces a file in one step, once all of it is written. */
  write(name: string, chunks: Chunks): Promise<void>;
  copy(from: string, to: string): Promise<void>;
  /** A file that is not there is no error. */
  remove(name: string): Promise<void>;
  /** Removes a subfolder, given as `'a/b/'`, with all that is in it. */
  removeFolder(subfolder: string): Promise<void>;
  /** Whether `other` is this very folder, by whatever path. */
  isSameAs(other: Folder): Promise<boolean>;
}

/** A file, or without a name the whole folder. */
export interface Place<F extends Folder = Folder> {
  readonly folder: F;
  readonly name?: string;
}

export function noSuchFile(where: string, options?: ErrorOptions): OpError {
  return new OpError('NOT_FOUND', `The file ${where} does not exist`, options);
}

/** Whether a file that is never written empty has been written. Not for a server's folder. */
export async function hasFile(folder: Folder, name: string): Promise<boolean> {
  try {
    return (await folder.open(name)).size !== 0 || !folder.startsFilesEmpty;
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) return false;
    throw error;
  }
}

/** The files at any depth below `subfolder`. `choose` filters each folder's listing. */
export async function filesBelow(
  folder: Folder,
  subfolder: string,
  choose = (names: string[], _subfolder: string) => names,
): Promise<string[]> {
  const files: string[] = [];
  for (const own of choose(await folder.list(subfolder), subfolder)) {
    if (!own.endsWith('/')) files.push(subfolder + own);
    else for (const file of await filesBelow(folder, subfolder + own, choose)) files.push(file);
  }
  return files;
}

/** A relative name in its plainest form, or `undefined` if it could lead out of the folder. */
export function nameInside(name: string): string | undefined {
  const parts = name.split('/').filter((part) => part !== '.');
  const leadsOut = (part: string) => part === '' || part === '..' || /[\\\0]/.test(part);
  const isInside = parts.length > 0 && !parts.some(leadsOut) && !/^[a-z]:/i.test(name);
  return isInside ? parts.join('/') : undefined;
}

/** A name that a model gives for another of its files. Throws if it could lead out of the folder. */
export function confinedName(name: string): string {
  const inside = nameInside(name);
  if (inside) return inside;
  const shown = withoutQuery(name);
  throw invalidArgument(`The model names the file '${shown}', which is not inside its folder`);
}

/** A name less any end that looks like a URL's query, and so may hold a token. */
export const withoutQuery = (name: string) => name.replace(/\?[^/]*=.*/s, '');

export async function* chunksOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = stream.getReader();
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
  } finally {
    // Stops the download if the consumer gave up. A stream that failed has already thrown.
    await reader.cancel().catch(() => undefined);
  }
}

/** All the pieces in one new array. `expectedSize` saves growing it. */
export async function collect(chunks: Chunks, expectedSize = 0): Promise<Uint8Array<ArrayBuffer>> {
  let bytes = new Uint8Array(expectedSize);
  let length = 0;
  for await (const chunk of chunks) {
    if (length + chunk.length > bytes.length) {
      const grown = new Uint8Array(Math.max(length + chunk.length, Math.ceil(length * 1.5)));
      grown.set(bytes.subarray(0, length));
      bytes = grown;
    }
    bytes.set(chunk, length);
    length += chunk.length;
  }
  return bytes.subarray(0, length);
}

/** Whether the folder has that file, with these contents. */
export async function hasBytes(folder: Folder, name: string, contents: Chunks): Promise<boolean> {
  return (await hasFile(folder, name)) && haveSameBytes((await folder.open(name)).chunks, contents);
}

/** Whether two files hold the same bytes, however they are cut into pieces. */
async function haveSameBytes(first: Chunks, second: Chunks): Promise<boolean> {
  const others = (async function* () {
    yield* second;
  })();
  let [other, at]: [Uint8Array, number] = [new Uint8Array(), 0];
  const hasMore = async () => {
    while (at === other.length) {
      const next = await others.next();
      if (next.done) return false;
      [other, at] = [next.value, 0];
    }
    return true;
  };
  try {
    for await (const chunk of first) {
      for (let index = 0; index < chunk.length;) {
        if (!(await hasMore())) return false;
        const end = Math.min(chunk.length, index + other.length - at);
        while (index < end) if (chunk[index++] !== other[at++]) return false;
      }
    }
    return !(await hasMore());
  } finally {
    await others.return();
  }
}
