// Turns what a caller gives as a source into folders.

import { placeOnDisk, toUrl } from '#platform';
import { describeValue, invalidArgument } from '../base/errors.js';
import { redactLocation } from '../base/redact.js';
import { viewBytes } from '../base/typed-arrays.js';
import type { Place } from '../files/folder.js';
import { HandleFolder, isDirectoryHandle } from '../files/handle-folder.js';
import { MemoryFolder, type FileContents } from '../files/memory-folder.js';
import { placesAtUrl } from '../files/url-folder.js';

/** Where to write: a path in Node, or a folder of a browser's file system. */
export type FileDestination = string | URL | FileSystemDirectoryHandle;

/**
 * Where to read: a path or a URL, one file's bytes, the `File`s of a dropped folder, files by name
 * as saving returns them, or a folder of a browser's file system.
 */
export type FileSource =
  | FileDestination
  | ArrayBuffer
  | ArrayBufferView
  | Blob
  | Iterable<File>
  | ReadonlyMap<string, ArrayBuffer | ArrayBufferView | Blob>;

export function isLocation(value: unknown): value is string | URL {
  return typeof value === 'string' || Object.prototype.toString.call(value) === '[object URL]';
}

function contentsOf(value: unknown): FileContents | undefined {
  return typeof (value as Blob | null)?.stream === 'function' ? (value as Blob) : viewBytes(value);
}

function namedFile(item: unknown): [string, FileContents] {
  const file = item as File | null;
  const [name, value] = Array.isArray(item) ? item : [file?.webkitRelativePath || file?.name, item];
  const contents = contentsOf(value);
  if (typeof name === 'string' && contents) return [name, contents];
  throw invalidArgument(
    `Expected a File, or a name with its bytes, but got ${describeValue(value)}`,
  );
}

export function requireLocation(location: string | URL): string {
  const text = String(location);
  if (text === '') throw invalidArgument('The path is empty');
  // Node's own error for a bad one would hold all of it.
  if (/^file:/i.test(text)) parseUrl(text);
  return text;
}

function parseUrl(location: string): URL {
  try {
    return toUrl(location);
  } catch {
    throw invalidArgument(`${describeValue(redactLocation(location))} is not a valid URL`);
  }
}

/** The places that a source may stand for, the likeliest first. */
export async function locateSource(source: unknown): Promise<Place[]> {
  if (isLocation(source)) {
    const place = await placeOnDisk(requireLocation(source));
    return place ? [place] : placesAtUrl(parseUrl(String(source)));
  }
  if (isDirectoryHandle(source)) return [{ folder: new HandleFolder(source) }];
  const contents = contentsOf(source);
  if (contents) {
    const name = (source as File).name?.replace(/.*\//, '') || '(bytes)';
    return [{ folder: new MemoryFolder([[name, contents]]), name }];
  }
  if (typeof (source as Iterable<unknown> | null)?.[Symbol.iterator] === 'function') {
    return [{ folder: MemoryFolder.ofDropped(Array.from(source as Iterable<unknown>, namedFile)) }];
  }
  throw invalidArgument(
    `Expected a path, a URL, bytes, Files or a Map of files, but got ${describeValue(source)}`,
  );
}
