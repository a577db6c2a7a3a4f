// On Windows, a file that a virus scanner, an indexer or a reader has open cannot be renamed, replaced
// or removed. So it is on a Windows drive that another system has mounted.

import { setTimeout } from 'node:timers/promises';

// About three seconds in all.
const WAITS_MS = [10, 20, 40, 80, 150, 300, 400, 500, 500, 500, 500];

export const mayBeHeldOpen = (error: unknown) =>
  /^(EPERM|EACCES|EBUSY)$/.test((error as NodeJS.ErrnoException).code ?? '');

/** Makes a change to the disk, and tries again for a while if the file may only be held open. */
export async function whenReleased(change: () => Promise<void>): Promise<void> {
  for (const wait of WAITS_MS) {
    try {
      return await change();
    } catch (error) {
      if (!mayBeHeldOpen(error)) throw error;
    }
    await setTimeout(wait);
  }
  return change();
}
