// The `checkpoint` file, in which TensorFlow's savers and ours note a folder's latest checkpoint.

import { hasCode, OpError } from '../base/errors.js';
import { hasFile, type Folder, type WritableFolder } from '../files/folder.js';
import { isMissing } from '../files/absence.js';
import { Transfer } from '../files/transfer.js';
import { nameMaker } from '../base/unique-names.js';
import { createMessage, messageToText } from '../proto/codec.js';
import { textToMessage } from '../proto/text-parser.js';
import type { CheckpointState } from '../generated/messages.js';

export const STATE_FILE = 'checkpoint';

export const hasStateFile = (folder: Folder) => hasFile(folder, STATE_FILE);

/** `undefined` if there is none. Throws `DATA_LOSS` for a file that is something else. */
export async function readStateFile(
  folder: Folder,
  transfer: Transfer,
): Promise<CheckpointState | undefined> {
  try {
    const text = new TextDecoder().decode(await transfer.read(folder, STATE_FILE));
    const state = textToMessage('CheckpointState', text);
    return state.modelCheckpointPath ? state : undefined;
  } catch (cause) {
    if (isMissing(cause, folder)) return undefined;
    if (!hasCode(cause, 'INVALID_ARGUMENT')) throw cause;
    throw new OpError(
      'DATA_LOSS',
      `${folder.describe(STATE_FILE)} does not say which checkpoint is the latest. Give a ` +
        `checkpoint's prefix, or delete that file. ${cause.message}`,
      { cause },
    );
  }
}

/**
 * The prefixes within the folder that a path of its state file may stand for, the likeliest first.
 * An absolute path tells where the folder once was, perhaps on Windows: only its end still holds.
 * `names` is the folder's listing.
 */
export function prefixesFor(path: string, folder: Folder, names: readonly string[]): string[] {
  const parts = path.split(/[/\\]/).filter((part) => part !== '' && part !== '.');
  const tails = parts
    .map((_, index) => parts.slice(-1 - index))
    .filter((tail) => !tail.includes('..'))
    .map((tail) => tail.join('/'));
  const isInSubfolder = (tail: string) => names.includes(tail.replace(/\/.*/s, '/'));
  if (/^([/\\]|[a-z][a-z\d+.-]*:[/\\])/i.test(path)) {
    const unmoved = tails.filter((tail) => folder.describe(tail) === path);
    const nested = tails.filter((tail) => tail.includes('/') && isInSubfolder(tail)).reverse();
    return unmoved.length > 0 ? unmoved : [...new Set([...nested, ...tails])];
  }
  if (parts.includes('..')) return [];
  // Early versions of TensorFlow started a relative path at the working directory.
  return isInSubfolder(parts.join('/')) ? [parts.join('/')] : tails.reverse();
}

/** A file of that name which is something else is kept under another. */
async function stateToUpdate(
  folder: WritableFolder,
  names: readonly string[],
): Promise<CheckpointState> {
  using transfer = new Transfer();
  const state = await readStateFile(folder, transfer).catch(async (error: unknown) => {
    if (!hasCode(error, 'DATA_LOSS')) throw error;
    await folder.copy(STATE_FILE, nameMaker(names)(`${STATE_FILE}.unreadable`));
  });
  return state ?? createMessage('CheckpointState');
}

function withLatest(
  state: CheckpointState,
  prefix: string,
  prefixOf: (path: string) => string,
): CheckpointState {
  const { modelCheckpointPath: previous, allModelCheckpointTimestamps: times } = state;
  const paths = [...state.allModelCheckpointPaths];
  if (previous && !paths.includes(previous)) paths.push(previous);
  const isOther = (_: unknown, index: number) =>
    paths[index] !== prefix && prefixOf(paths[index]) !== prefix;
  // TensorFlow takes a time for every path, or for none.
  const isTimed = times.length > 0 && times.length === paths.length;
  return {
    ...state,
    modelCheckpointPath: prefix,
    allModelCheckpointPaths: [...paths.filter(isOther), prefix],
    allModelCheckpointTimestamps: isTimed ? [...times.filter(isOther), Date.now() / 1000] : [],
  };
}

/** Makes `prefix` the folder's latest checkpoint, and keeps the other entries. */
export async function noteAsLatest(folder: WritableFolder, prefix: string): Promise<void> {
  const names = await folder.list('');
  // With a subfolder in the file's place there is no latest, and a reader has to name one.
  if (names.includes(`${STATE_FILE}/`)) return;
  const prefixOf = (path: string) => prefixesFor(path, folder, names)[0];
  const state = withLatest(await stateToUpdate(folder, names), prefix, prefixOf);
  const text = messageToText('CheckpointState', state);
  await folder.write(STATE_FILE, [new TextEncoder().encode(text)]).catch((error: unknown) => {
    // Another process, which has saved to another prefix since, is noting that one.
    if (!hasCode(error, 'ABORTED')) throw error;
  });
}
