// restoreCheckpoint: gives variables and optimizers their saved values, all of them or none.

import { invalidArgument, OpError } from '../errors.js';
import type { FileSource } from '../files/locate.js';
import { Transfer, type TransferOptions } from '../files/transfer.js';
import { tidy } from '../lifetime.js';
import { withDefaultGraph } from '../mode.js';
import { checkOptions } from '../ops/arguments.js';
import { fill } from '../ops/fill.js';
import { formatShape, type Tensor } from '../tensor.js';
import type { Variable } from '../training/variable.js';
import { disposeStored, type CheckpointEntry, type StoredTensors } from './bundle-reader.js';
import { openCheckpoint } from './open-checkpoint.js';
import { KeyedState, type CheckpointState, type SlotKeys } from './state.js';

// What tf.train.Checkpoint adds to the path of a variable.
const OBJECT_SUFFIX = '/.ATTRIBUTES/VARIABLE_VALUE';

type Entries = ReadonlyMap<string, CheckpointEntry>;

interface RestorePlan {
  /** With the keys that the checkpoint has them under. */
  variables: [Variable, string][];
  savedSlots: SlotKeys[];
  /** The optimizer had not made them when it was saved. */
  unsavedSlots: SlotKeys[];
}

function listed(keys: readonly string[]): string {
  const more = keys.length > 10 ? ` and ${keys.length - 10} more` : '';
  return `'${keys.slice(0, 10).join("', '")}'${more}`;
}

/** Each key with a variable that is like the one to restore: a slot is like its owner. */
function wanted({ variables, savedSlots }: RestorePlan): [Variable, string][] {
  const slots = savedSlots.flatMap(({ owner, keys }) =>
    keys.map((key): [Variable, string] => [owner, key]),
  );
  return [...variables, ...slots];
}

function planRestore(state: KeyedState, entries: Entries): RestorePlan {
  const storedKey = (key: string) =>
    !entries.has(key) && entries.has(key + OBJECT_SUFFIX) ? key + OBJECT_SUFFIX : key;
  const isSaved = ({ keys }: SlotKeys) => keys.some((key) => entries.has(key));
  const plan: RestorePlan = {
    variables: Array.from(state.variables, ([variable, key]) => [variable, storedKey(key)]),
    savedSlots: state.slots.filter(isSaved),
    unsavedSlots: state.slots.filter((slots) => !isSaved(slots)),
  };
  const keys = new Set(wanted(plan).map(([, key]) => key));
  const missing = [...keys].filter((key) => !entries.has(key));
  const unused = [...entries.keys()].filter((key) => !keys.has(key));
  if (missing.length > 0) {
    const others = unused.length > 0 ? `; it has ${listed(unused)}` : '';
    throw new OpError('NOT_FOUND', `The checkpoint has no ${listed(missing)}${others}`);
  }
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

function requireFit(plan: RestorePlan, entries: Entries): void {
  for (const [variable, key] of wanted(plan)) {
    const { dtype, shape } = entries.get(key)!;
    if (dtype === variable.dtype && String(shape) === String(variable.shape)) continue;
    throw invalidArgument(
      `The checkpoint's '${key}' is ${dtype} of shape ${formatShape(shape)}, but the variable ` +
        `'${variable.name}' is ${variable.dtype} of shape ${formatShape(variable.shape)}`,
    );
  }
}

/** All that can fail comes before the first assignment. */
function apply(plan: RestorePlan, stored: StoredTensors): void {
  const values = new Map<Variable, Tensor>(
    plan.variables.map(([variable, key]) => [variable, stored.get(key)!.value]),
  );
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
    optimizer.slots
      .get(owner)!
      .forEach((slot, index) => values.set(slot, stored.get(keys[index])!.value));
  }
  for (const [variable, value] of values) variable.assign(value);
}

/**
 * Restores what `saveCheckpoint` saved, or variables from TensorFlow's checkpoint by their keys in
 * it. An optimizer gets the slots that it lacks. If it fails, nothing has changed.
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
  const entries = new Map(reader.entries().map((entry) => [entry.name, entry]));
  const plan = planRestore(keyed, entries);
  requireFit(plan, entries);
  const stored = await reader.read(
    transfer,
    wanted(plan).map(([, key]) => key),
  );
  try {
    // A variable may have been disposed during the read.
    requireFit(plan, entries);
    withDefaultGraph(null, () => tidy(() => apply(plan, stored)));
  } finally {
    disposeStored(stored);
  }
}
