// The names of an archive's members, as a folder has them.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { nameInside } from '../folder.js';
import { isLitter } from '../litter.js';

const MAX_NAME_LENGTH = 1024;

// Windows PowerShell writes backslashes.
const withSlashes = (name: string) => name.replaceAll('\\', '/');

/** Whether a member is neither a folder nor litter. */
export const isWanted = (name: string) => !/[/\\]$/.test(name) && !isLitter(withSlashes(name));

function plainName(name: string): string {
  const refuse = (why: string) =>
    invalidArgument(`The archive names the file ${describeValue(name)}, which ${why}`);
  if (name.length > MAX_NAME_LENGTH)
    throw refuse(`is longer than the limit of ${MAX_NAME_LENGTH} characters`);
  // As other programs do, a path from the root is taken to start in the archive.
  const inside = nameInside(withSlashes(name).split('/').filter(Boolean).join('/'));
  if (!inside) throw refuse('is not inside it');
  return inside;
}

/** Throws if a name could lead out of the archive. */
export function byPlainNames<T>(members: [string, T][]): Map<string, T> {
  return new Map(members.map(([name, member]) => [plainName(name), member]));
}
