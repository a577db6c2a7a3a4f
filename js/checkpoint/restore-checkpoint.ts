// restoreCheckpoint: gives variables and optimizers their saved values, all of them or none.

import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import type { FileSource } from '../platform/locate.js';
import { Transfer, TRANSFER_OPTIONS, type TransferOptions } from '../files/transfer.js';
import { core } from '../wasm/module.js';
import { tidy } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import { checkOptions } from '../base/options.js';
import { formatShape, type Tensor } from '../values/tensor.js';
import type { Variable } from '../variables/variable.js';
import { countElements } from '../base/shape.js';
import { bytesPerElement, isHalf } from '../base/typed-arrays.js';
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
import { FilledElements, type StagedElements } from './staged-elements.js';
import { KeyedState, type CheckpointState, type SlotKeys, type TableKeys } from './state.js';
import { Transaction } from './transaction.js';

// What tf.train.Checkpoint adds to the path of a variable.
const OBJECT_SUFFIX = '/.ATTRIBUTES/VARIABLE_VALUE';

// Half of the core's addresses, so that other work can go on while the files are read.
const ROOMY_BYTES = 2 ** 31;

interface RestorePlan {
  /** With the keys that the checkpoint has them under. */
  variables: [Variable, string][];
  savedSlots: SlotKeys[];
  /** The optimizer had not made them when it was saved. */
  unsavedSlots: SlotKeys[];
  /** A checkpoint of a model's variables alone leaves its tables as they are. */
  tables: TableKeys[];
}

function variableKeysOf({ variables, savedSlots }: RestorePlan): string[] {
  return [...variables.map(([, key]) => key), ...savedSlots.flatMap(({ keys }) => keys)];
}

function keysOf(plan: RestorePlan): string[] {
  return [...variableKeysOf(plan), ...plan.tables.flatMap(({ keys }) => keys)];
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

/**
 * Whether the core can simply grow to hold the new values beside the old ones, and beside new slots.
 * That is the quicker way, since it reuses the core's pages and copies once.
 */
function hasRoomFor(entries: readonly CheckpointEntry[]): boolean {
  let needed = 0;
  for (const { dtype, shape } of entries) {
    // Strings are never staged.
    if (dtype === 'string') continue;
    needed += countElements(shape) * bytesPerElement(dtype);
  }
  return core().HEAPU8.length + 2 * needed <= ROOMY_BYTES;
}

function apply(
  transaction: Transaction,
  plan: RestorePlan,
  stored: StoredTensors,
  staged: ReadonlyMap<string, StagedElements>,
): void {
  const tensorAt = (key: string) => stored.get(key)!.value;
  const valueAt = (key: string) => staged.get(key) ?? tensorAt(key);
  const values = new Map(plan.variables.map(([variable, key]) => [variable, valueAt(key)]));
  for (const { optimizer, owner } of plan.unsavedSlots) {
    optimizer.slots.get(owner)?.forEach((slot, index) => {
      const [, initial] = optimizer.initialSlots[index];
      values.set(slot, new FilledElements(slot.dtype, slot.shape as number[], initial));
    });
  }
  for (const { optimizer, owner, keys } of plan.savedSlots) {
    const slots = transaction.slotsOf(optimizer, owner);
    slots.forEach((slot, index) => values.set(slot, valueAt(keys[index])));
  }
  for (const [variable, value] of values) transaction.assign(variable, value);
  for (const { table, keys } of plan.tables) transaction.assignTable(table, keys.map(tensorAt));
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
  using transfer = new Transfer(checkOptions('restoreCheckpoint()', options, ...TRANSFER_OPTIONS));
  const keyed = new KeyedState(state);
  using reader = await openCheckpoint(source, transfer);
  const entries = entriesOf(reader);
  const plan = planRestore(keyed, entries);
  requireFit(plan, entries);
  reader.select(keysOf(plan));
  const wanted = [...new Set(variableKeysOf(plan))].map((key) => entries.get(key)!);
  const staged = reader.stage(hasRoomFor(wanted) ? [] : wanted);
  const stored = await readTensors(reader, transfer);
  try {
    transfer.throwIfCancelled();
    // A variable may have been disposed during the read.
    requireFit(plan, entries);
    Transaction.run((transaction) => apply(transaction, plan, stored, staged));
  } finally {
    disposeStored(stored);
  }
}
