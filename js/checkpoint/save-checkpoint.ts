// saveCheckpoint: writes variables and optimizer state in TensorFlow's bundle format.

import { tensor } from '../ops/creation.js';
import type { WritableFolder } from '../files/folder.js';
import { isDestination, locateDestination } from '../platform/destination.js';
import type { FileDestination } from '../platform/locate.js';
import { inTurn, writingTo, type Files } from '../files/write.js';
import type { Tensor } from '../values/tensor.js';
import type { BundleWriter } from './bundle-writer.js';
import { marksOf } from './namesakes.js';
import { asPrefix, DEFAULT_PREFIX, prefixesIn } from './prefixes.js';
import { snapshot } from './snapshot.js';
import { hasStateFile, noteAsLatest } from './state-file.js';
import { KeyedState, type CheckpointState } from './state.js';

function* tensorsByKey(state: KeyedState): Generator<[string, Tensor]> {
  for (const [variable, key] of state.variables) yield [key, variable.read()];
  for (const { optimizer, owner, keys } of state.slots) {
    for (const [index, slot] of optimizer.slots.get(owner)?.entries() ?? [])
      yield [keys[index], slot.read()];
  }
  for (const { table, keys } of state.tables)
    for (const [index, contents] of table.read().entries()) yield [keys[index], contents];
  for (const [key, count] of marksOf(state.namesakes.values()))
    yield [key, tensor(count, { dtype: 'int32' })];
}

async function writeLatest(writer: BundleWriter, folder: WritableFolder, prefix: string) {
  if (!(await hasStateFile(folder))) {
    // A folder's only checkpoint is its latest, and must stay so if this save stops halfway.
    const present = await prefixesIn(folder);
    if (present.length === 1 && present[0] !== prefix) await noteAsLatest(folder, present[0]);
  }
  await writer.writeTo(folder, prefix);
  await noteAsLatest(folder, prefix);
}

/**
 * Saves the values that variables and optimizers have at the call; training may go on meanwhile.
 * A path is the files' prefix, as in TensorFlow, and in a folder the prefix is `ckpt`. Either way it
 * becomes its folder's latest. If the process is killed in mid-save, the previous checkpoint there
 * is still whole. Without a destination, it returns the files.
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
  const keyed = new KeyedState(state);
  using writer = snapshot(() => tensorsByKey(keyed));
  if (!isDestination(first)) return await writer.toFiles(DEFAULT_PREFIX);
  await inTurn(async () => {
    const place = await locateDestination(first);
    await writingTo(place.folder, async () => {
      const { folder, name = DEFAULT_PREFIX } = await asPrefix(place);
      await writeLatest(writer, folder, name);
    });
  });
}
