// How far a compressed file may grow.

import { OpError } from '../base/errors.js';

const ALWAYS_ALLOWED = 256 * 2 ** 20;
const MAX_RATIO = 20;
const NEVER_EXCEEDED = 2 ** 31 - 1;

/** Throws if a file of `fileSize` bytes may not unpack to `size`. Real weights barely compress. */
export function requireModestGrowth(size: number, fileSize: number): void {
  const limit = Math.min(Math.max(ALWAYS_ALLOWED, MAX_RATIO * fileSize), NEVER_EXCEEDED);
  if (size <= limit) return;
  throw new OpError(
    'RESOURCE_EXHAUSTED',
    `It would unpack to at least ${size} bytes, above the limit of ${limit} for a file of its ` +
      `size: 256 MiB or ${MAX_RATIO} times the file, whichever is more, and at most 2 GiB`,
  );
}
