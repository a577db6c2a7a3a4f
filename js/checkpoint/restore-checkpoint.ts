// restoreCheckpoint: gives variables and optimizers their saved values, all of them or none.

import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import type { FileSource } from '../platform/locate.js';
import { Transfer, type TransferOptions } from '../files/transfer.js';
import { gpuIfEnabled } from '../wasm/gpu-link.js';
import { tidy } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import { checkOptions } from '../base/options.js';
import { fill } from '../ops/fill.js';
import { cast } from '../ops/math-functions.js';
import { formatShape, type Tensor } from '../values/tensor.js';
import type { Variable } from '../variables/variable.js';
import { isHalf } from '../base/typed-arrays.js';
import { disposeStored, type CheckpointEntry, type StoredTensors } from './bundle-reader.js';
import { isMark, requireSameNumbers } from './namesakes.js';
import {
  entriesOf,
  listed,
  openCheckpoint,
  readTensors,
  requireKeys,
  type Entries,
} from './open-checkpoint.js';
import { KeyedState, type CheckpointState, type SlotKeys, type TableKeys } from './state.js';

// What tf.train.Checkpoint adds to the path of a variable.
const OBJECT_SUFFIX = '/.ATTRIBUTES/VARIABLE_VALUE';

interface RestorePlan {
  /** With the keys that the checkpoint has them under. */
  variables: [Variable, string][];
  savedSlots: SlotKeys[];
  /** The optimizer had not made them when it was saved. */
  unsavedSlots: SlotKeys[];
  /** A checkpoint of a model's variables alone leaves its tables as they are. */
  tables: TableKeys[];
}

function keysOf({ variables, savedSlots, tables }: RestorePlan): string[] {
  return [
    ...variables.map(([, key]) => key),
    ...[...savedSlots, ...tables].flatMap(({ keys }) => keys),
  ];
}

function planRestore(state: KeyedState, entries: Entries): RestorePlan {
  const storedKey = (key: string) =>
    !entries.has(key) && entries.has(key + OBJECT_SUFFIX) ? key + OBJECT_SUFFIX : key;
  const isSaved = ({ keys }: SlotKeys | TableKeys) => keys.some((key) => entries.has(key));
  const plan: RestorePlan = {
    variables: Array.from(state.variables, ([variable, key]) => [variable, storedKey(key)]),
    savedSlots: state.slots.filter(isSaved),
    unsavedSlots: state.slots.filter((slots) => !isSaved(slots)),
    tables: state.tables.filter(isSaved),
  };
  const keys = new Set(keysOf(plan));
  requireKeys(entries, keys);
  requireSameNumbers([...state.namesakes.values()], (key) => entries.has(key));
  const unused = [...entries.keys()].filter((key) => !keys.has(key) && !isMark(key));
  for (const prefix of state.optimizers.values()) {
    const orphans = unused.filter((key) => key.startsWith(`${prefix}/`));
    if (orphans.length === 0) continue;
    throw new OpError(
      'FAILED_PRECONDITION',
      `The optimizer '${prefix}' has no place for the checkpoint's ${listed(orphans)}. ` +
        'Restore an optimizer of the same kind, together with the variables that it trains',
    );
  }
  return plan;
}

const describeType = ({ dtype, shape }: Variable | Tensor | CheckpointEntry) =>
  `${dtype} of shape ${formatShape(shape)}`;

/** A sentence for each tensor that has the wrong dtype or shape. */
function* misfits({ variables, savedSlots, tables }: RestorePlan, entries: Entries) {
  function* compare(key: string, variable: Variable, takesDType: (dtype: DType) => boolean) {
    const entry = entries.get(key)!;
    const hasDType = entry.dtype === variable.dtype || takesDType(entry.dtype);
    if (hasDType && String(entry.shape) === String(variable.shape)) return;
    yield (
      `'${key}' is ${describeType(entry)}, but the variable '${variable.name}' is ` +
      describeType(variable)
    );
  }
  // A half-precision variable's slots are float32, but may have been saved in its own dtype.
  for (const { owner, keys } of savedSlots) {
    for (const key of keys)
      yield* compare(key, owner, (dtype) => dtype === 'float32' && isHalf(owner.dtype));
  }
  for (const [variable, key] of variables) {
    // One from `optimizer.variables`.
    const mayBeSlot = !variable.trainable && variable.dtype === 'float32';
    yield* compare(key, variable, (dtype) => mayBeSlot && isHalf(dtype));
  }
  for (const { table, keys } of tables) {
    const rowType = ({ dtype, shape }: Tensor | CheckpointEntry) => `${dtype} ${shape!.slice(1)}`;
    for (const [index, current] of table.read().entries()) {
      const entry = entries.get(keys[index])!;
      if (rowType(entry) === rowType(current)) continue;
      yield `'${entry.name}' is ${describeType(entry)}, but the table has ${describeType(current)}`;
    }
  }
}

function requireFit(plan: RestorePlan, entries: Entries): void {
  const found = withDefaultGraph(null, () => tidy(() => [...misfits(plan, entries)]));
  if (found.length === 0) return;
  const more = found.length > 10 ? `; and ${found.length - 10} more` : '';
  throw new OpError(
    'FAILED_PRECONDITION',
    `The checkpoint does not fit: ${found.slice(0, 10).join('; ')}${more}`,
  );
}

/** `value` in the variable's dtype, and where the variable is unless that GPU is gone. */
function suitedTo(variable: Variable, value: Tensor): Tensor {
  const widened = value.dtype === variable.dtype ? value : cast(value, variable.dtype);
  return gpuIfEnabled()?.device ? widened.to(variable.device) : widened;
}

/** All that can fail comes before the first assignment. */
function apply(plan: RestorePlan, stored: StoredTensors): void {
  const valueAt = (key: string) => stored.get(key)!.value;
  const values = new Map(plan.variables.map(([variable, key]) => [variable, valueAt(key)]));
  for (const { optimizer, owner } of plan.unsavedSlots) {
    optimizer.slots.get(owner)?.forEach((slot, index) => {
      values.set(
        slot,
        fill(slot.shape as number[], optimizer.initialSlots[index][1], { dtype: slot.dtype }),
      );
    });
  }
  for (const { optimizer, owner, keys } of plan.savedSlots) {
    optimizer.build([owner]);
    optimizer.slots.get(owner)!.forEach((slot, index) => values.set(slot, valueAt(keys[index])));
  }
  for (const [variable, value] of values) values.set(variable, suitedTo(variable, value));
  for (const { table, keys } of plan.tables) table.assign(keys.map(valueAt));
  for (const [variable, value] of values) variable.assign(value);
}

/**
 * Restores what `saveCheckpoint` saved, or variables from TensorFlow's checkpoint by their keys in
 * it. An optimizer gets the slots that it lacks. If it fails, nothing has changed: `NOT_FOUND` means
 * that there is no checkpoint, and `FAILED_PRECONDITION` that there is one which does not fit.
 *
 * @example
 * await tl.restoreCheckpoint('runs/latest', { table, optimizer });
 */
export async function restoreCheckpoint(
  source: FileSource,
  state: CheckpointState,
  options: TransferOptions = {},
): Promise<void> {
  using transfer = new Transfer(
    checkOptions('restoreCheckpoint()', options, 'onProgress', 'signal'),
  );
  const keyed = new KeyedState(state);
  using reader = await openCheckpoint(source, transfer);
  const entries = entriesOf(reader);
  const plan = planRestore(keyed, entries);
  requireFit(plan, entries);
  const stored = await readTensors(reader, transfer, keysOf(plan));
  try {
    // A variable may have been disposed during the read.
    requireFit(plan, entries);
    withDefaultGraph(null, () => tidy(() => apply(plan, stored)));
  } finally {
    disposeStored(stored);
  }
}
