// Targets that stand for classes: their range, and their weights.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { requireSettings } from '../../base/settings.js';
import { gather } from '../../ops/gather.js';
import { minimum } from '../../ops/math-arithmetic.js';
import { cast, round } from '../../ops/math-functions.js';
import { less, where } from '../../ops/math-logic.js';
import type { Tensor } from '../../values/tensor.js';
import type { KerasTensor } from '../engine/keras-tensor.js';
import { asFloats, dropLastAxis } from './alignment.js';
import type { Loss } from './losses/loss.js';
import { bestClass } from './metrics/matches.js';

/** A weight for each class, by its number. Those left out have 1. */
export type ClassWeight = Readonly<Record<number, number>> | ReadonlyMap<number, number>;

const MAX_CLASSES = 2 ** 24;

/**
 * A kernel would find a bad label only in mid-epoch, and would take 1.5 for 1.
 * @internal
 */
export function checkLabels(y: Tensor, output: KerasTensor, { classes }: Loss, what: string): void {
  const numClasses = classes && output.shape?.at(classes.axis ?? -1);
  // Targets with a column for each class get a better message from the loss.
  if (!numClasses || (y.rank === output.shape!.length && y.shape!.at(classes.axis ?? -1) !== 1))
    return;
  const labels = y.data();
  for (let i = 0; i < labels.length; i++) {
    const label = Number(labels[i]);
    if (Number.isInteger(label) && label >= 0 && label < numClasses) continue;
    if (label === classes.ignoreClass) continue;
    const example = Math.floor((i * y.shape![0]!) / labels.length);
    throw invalidArgument(
      `${what} has the label ${label} in example ${example}, but the output has ${numClasses} ` +
        `classes, so labels must be whole numbers in the range [0, ${numClasses})`,
    );
  }
}

/** The last item is the weight of all other classes. */
export function tableOf(classWeight: ClassWeight): Float32Array {
  if (typeof classWeight !== 'object') {
    throw invalidArgument(`classWeight must be an object, but is ${describeValue(classWeight)}`);
  }
  const entries = classWeight instanceof Map ? [...classWeight] : Object.entries(classWeight);
  let count = 0;
  for (const [key, weight] of entries) {
    if (!/^\d+$/.test(key) || key >= MAX_CLASSES) {
      throw invalidArgument(`classWeight's keys must be classes' numbers, but one is '${key}'`);
    }
    requireSettings('a finite number', { [`classWeight[${key}]`]: weight });
    count = Math.max(count, Number(key) + 1);
  }
  const table = new Float32Array(count + 1).fill(1);
  for (const [key, weight] of entries) table[key] = weight;
  return table;
}

/** Call it inside a `tidy`. */
export function weighByClass(y: Tensor, output: KerasTensor, table: Float32Array): Tensor {
  const hasColumns = y.rank! > 1 && y.rank === output.shape?.length;
  const isOneHot = hasColumns && y.shape!.at(-1)! > 1;
  const floats = asFloats(y);
  const classes = isOneHot
    ? bestClass(floats)
    : cast(round(hasColumns ? dropLastAxis(floats) : floats), 'int32');
  const other = table.length - 1;
  return gather(table, where(less(classes, 0), other, minimum(classes, other)));
}
