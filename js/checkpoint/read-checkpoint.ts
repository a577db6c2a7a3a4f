// Looks into any checkpoint in TensorFlow's bundle format.

import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import type { FileSource } from '../platform/locate.js';
import { Transfer, TRANSFER_OPTIONS, type TransferOptions } from '../files/transfer.js';
import { checkOptions } from '../base/options.js';
import type { Tensor } from '../values/tensor.js';
import { disposeStored, type CheckpointEntry } from './bundle-reader.js';
import { isMark } from './namesakes.js';
import { entriesOf, openCheckpoint, readTensors, requireKeys } from './open-checkpoint.js';

/** Options for `readCheckpoint`. */
export interface ReadCheckpointOptions extends TransferOptions {
  /** The tensors to read. By default, all whose dtypes are supported. */
  names?: readonly string[];
}

/**
 * The name, dtype and shape of each tensor in a checkpoint, from its index alone. `source` is the
 * files' prefix, a folder with a checkpoint or a SavedModel, or the files themselves.
 */
export async function listCheckpoint(
  source: FileSource,
  options: TransferOptions = {},
): Promise<CheckpointEntry[]> {
  using transfer = new Transfer(checkOptions('listCheckpoint()', options, ...TRANSFER_OPTIONS));
  using reader = await openCheckpoint(source, transfer);
  return reader.entries().filter(({ name }) => !isMark(name));
}

/**
 * The tensors of a checkpoint, by name. A partitioned variable comes whole.
 *
 * @example
 * const tensors = await tl.readCheckpoint('bert/bert_model.ckpt', { names: ['bert/pooler/dense/bias'] });
 */
export function readCheckpoint<const Name extends string>(
  source: FileSource,
  options: ReadCheckpointOptions & { names: readonly Name[] },
): Promise<
  {
    /** Each of those names has one. */
    get(name: Name): Tensor;
  } & Map<string, Tensor>
>;
/** All the tensors of a checkpoint, by name, unless `names` chooses some. */
export function readCheckpoint(
  source: FileSource,
  options?: ReadCheckpointOptions,
): Promise<Map<string, Tensor>>;
export async function readCheckpoint(
  source: FileSource,
  options: ReadCheckpointOptions = {},
): Promise<Map<string, Tensor>> {
  const { names } = checkOptions('readCheckpoint()', options, 'names', ...TRANSFER_OPTIONS);
  if (
    names !== undefined &&
    !(Array.isArray(names) && names.every((name) => typeof name === 'string'))
  ) {
    throw invalidArgument(`names must be an array of strings, but is ${describeValue(names)}`);
  }
  using transfer = new Transfer(options);
  using reader = await openCheckpoint(source, transfer);
  requireKeys(entriesOf(reader), new Set(names));
  if (names) reader.select(names);
  const stored = await readTensors(reader, transfer);
  const tensors = new Map<string, Tensor>();
  for (const [name, { value, opaqueEntry }] of stored) {
    if (opaqueEntry && names) {
      disposeStored(stored);
      throw new OpError(
        'UNIMPLEMENTED',
        `The checkpoint's '${name}' has a dtype that cannot be read`,
      );
    }
    if (opaqueEntry || (!names && isMark(name))) value.dispose();
    else tensors.set(name, value);
  }
  return tensors;
}
