// Turns what a caller gives as a destination into a folder.

import { placeOnDisk } from '#platform';
import { describeValue, invalidArgument } from '../base/errors.js';
import { redactLocation } from '../base/redact.js';
import type { Place, WritableFolder } from '../files/folder.js';
import { isDirectoryHandle } from '../files/handle-folder.js';
import { WritableHandleFolder } from '../files/writable-handle-folder.js';
import { isLocation, requireLocation, type FileDestination } from './locate.js';

export function isDestination(value: unknown): value is FileDestination {
  return isLocation(value) || isDirectoryHandle(value);
}

export async function locateDestination(
  destination: FileDestination,
  options?: { isFolder: boolean },
): Promise<Place<WritableFolder>> {
  if (isDirectoryHandle(destination)) return { folder: new WritableHandleFolder(destination) };
  const place = await placeOnDisk(requireLocation(destination), options);
  if (place) return place;
  throw invalidArgument(
    `Cannot write to ${describeValue(redactLocation(String(destination)))}. Give a path in Node or a ` +
      'FileSystemDirectoryHandle, or leave the destination out to get the files as a Map',
  );
}
