// saveCheckpoint: writes variables and optimizer state in TensorFlow's bundle format.

import { isDestination, locateDestination, type FileDestination } from '../files/locate.js';
import { inTurn, writingTo, type Files } from '../files/write.js';
import type { Variable } from '../training/variable.js';
import { DEFAULT_PREFIX, STATE_FILE } from './open-checkpoint.js';
import { snapshot } from './snapshot.js';
import { KeyedState, type CheckpointState } from './state.js';

function* variablesByKey({ variables, slots }: KeyedState): Generator<[string, Variable]> {
  for (const [variable, key] of variables) yield [key, variable];
  for (const { optimizer, owner, keys } of slots) {
    for (const [index, slot] of optimizer.slots.get(owner)?.entries() ?? [])
      yield [keys[index], slot];
  }
}

/**
 * Saves the values that variables and optimizers have at the call; training may go on meanwhile.
 * A path is the files' prefix, as in TensorFlow, and in a folder the prefix is `ckpt`. If the process
 * is killed in mid-save, the previous checkpoint there is still whole. Without a destination, it
 * returns the files.
 *
 * @example
 * await tl.saveCheckpoint('runs/latest', { table, optimizer });
 */
export function saveCheckpoint(destination: FileDestination, state: CheckpointState): Promise<void>;
export function saveCheckpoint(state: CheckpointState): Promise<Files>;
export async function saveCheckpoint(
  first: FileDestination | CheckpointState,
  second?: CheckpointState,
): Promise<Files | void> {
  const state = isDestination(first) || first === undefined ? second! : first;
  using writer = snapshot(variablesByKey(new KeyedState(state)));
  if (!isDestination(first)) return await writer.toFiles(DEFAULT_PREFIX);
  await inTurn(async () => {
    const { folder, name } = await locateDestination(first);
    await writingTo(folder, async () => {
      await writer.writeTo(folder, name ?? DEFAULT_PREFIX);
      if (name !== undefined) return;
      // Makes it the folder's latest, for TensorFlow too.
      const latest = `model_checkpoint_path: "${DEFAULT_PREFIX}"\n`;
      await folder.write(STATE_FILE, [new TextEncoder().encode(latest)]);
    });
  });
}
