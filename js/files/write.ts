// Runs the writing of one save.

import type { Folder } from './folder.js';
import { fileError } from './file-errors.js';

/** Files by name, as saving returns them and loading takes them. */
export type Files = Map<string, Uint8Array<ArrayBuffer>>;

let lastTurn: Promise<unknown> | undefined;

/** Calls `save` once the saves that were started earlier are over, so the last one started wins. */
export function inTurn<T>(save: () => Promise<T>): Promise<T> {
  const turn = Promise.resolve(lastTurn).then(save);
  lastTurn = turn.catch(() => undefined);
  return turn;
}

/** Turns a failure of `write` into an `OpError` that names the folder. */
export async function writingTo(folder: Folder, write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (error) {
    throw fileError(`write to ${folder.describe('')}`, error);
  }
}
