// The order in which files keep an optimizer's variables.

import { add, mul, sub } from '../../ops/math-arithmetic.js';
import { tensor, zeros } from '../../ops/creation.js';
import { Nadam } from '../../optimizers/formula-optimizers.js';
import type { Optimizer } from '../../optimizers/optimizer.js';
import type { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import type { StoredArray } from '../engine/config.js';
import type { LossScale } from './loss-scale.js';
import { classNameOf, scheduleOf } from './stored-optimizer.js';

/** A slot of one weight. */
type Place = [weight: Variable, slot: string];

/** The settings that decide which slots Keras makes. */
const settingsOf = ({ options }: Optimizer) =>
  options as { momentum?: number; centered?: boolean; epsilon?: number };

/** The slots of a group take turns, weight by weight. */
function groupsOf(optimizer: Optimizer): string[][] {
  const names = optimizer.initialSlots.map(([name]) => name);
  if (classNameOf(optimizer) !== 'RMSprop') return [names.slice(0, 2), names.slice(2)];
  const { momentum, centered } = settingsOf(optimizer);
  return [['velocity'], momentum ? ['momentum'] : [], centered ? ['average_gradient'] : []];
}

const placesIn = (groups: string[][], weights: readonly Variable[]) =>
  groups.flatMap((group) =>
    weights.flatMap((weight) => group.map((slot): Place => [weight, slot])),
  );

const slotAt = (optimizer: Optimizer, [weight, slot]: Place) =>
  optimizer.slots.get(weight)?.[optimizer.initialSlots.findIndex(([name]) => name === slot)];

/** Our Adagrad's accumulators hold its epsilon too. */
const offsetOf = (optimizer: Optimizer) =>
  classNameOf(optimizer) === 'Adagrad' ? (settingsOf(optimizer).epsilon ?? 1e-7) : 0;

/** As Keras 3 has them. Call it eagerly, inside a `tidy`. */
export function readSlots(optimizer: Optimizer, weights: readonly Variable[]): Tensor[] {
  const offset = offsetOf(optimizer);
  const read = (place: Place) => {
    const first = () =>
      add(zeros(place[0].shape as number[]), new Map(optimizer.initialSlots).get(place[1])!);
    const value = slotAt(optimizer, place)?.read() ?? first();
    return offset ? sub(value, offset) : value;
  };
  return [
    optimizer.iterations.read(),
    ...(scheduleOf(optimizer) ? [] : [tensor(optimizer.learningRate, { dtype: 'float32' })]),
    ...placesIn(groupsOf(optimizer), weights).map(read),
    ...(optimizer instanceof Nadam ? [optimizer.product.read()] : []),
  ];
}

/** Keras's wrapper has a step count and a rate of its own, which it does not use. */
export const readScale = ({ numSteps, scale }: LossScale) => [
  zeros([], { dtype: 'int64' }),
  zeros([]),
  numSteps.read(),
  scale.read(),
];

/** How a writer orders the variables. */
export interface Layout {
  /** Whether the learning rate follows the step count, as in Keras 3. */
  hasRate: boolean;
  /** Whether all weights' first slots come before any second one, as before Keras 2.11. */
  isBySlot: boolean;
  /** Whether the momentum is a sum of gradients and not of steps, as in TensorFlow.js. */
  sumsGradients: boolean;
}

const haveShapes = (arrays: readonly StoredArray[], places: readonly Place[]) =>
  arrays.length >= places.length &&
  places.every(([{ shape }], i) => String(arrays[i].shape) === String(shape));

/** Returns whether the arrays fit. If not, nothing changes. Call it eagerly, inside a `tidy`. */
export function writeSlots(
  optimizer: Optimizer,
  weights: readonly Variable[],
  arrays: readonly StoredArray[],
  { hasRate, isBySlot, sumsGradients }: Layout,
  lossScale?: LossScale,
): boolean {
  const groups = groupsOf(optimizer);
  const places = placesIn(isBySlot ? groups.flat().map((slot) => [slot]) : groups, weights);
  const numScalars = (shapes: readonly { shape: readonly unknown[] | null }[]) =>
    [...shapes, undefined].findIndex((each) => each?.shape?.length !== 0);
  const numScalarSlots =
    arrays.length > places.length ? numScalars(places.map(([weight]) => weight)) : 0;
  const counters = arrays.slice(0, Math.max(numScalars(arrays) - numScalarSlots, 0));
  const slots = arrays.slice(counters.length);
  // An optimizer that has taken no step has no slots yet.
  const isBuilt = slots.length > 0;
  if (isBuilt && !haveShapes(slots, places)) return false;
  const assign = (variable: Variable, stored: StoredArray | undefined) => {
    if (stored?.shape.length === 0) variable.assign(stored.read(variable.dtype));
  };
  if (hasRate && counters.length >= 5) {
    const [, , numSteps, scale] = counters.splice(0, 4);
    if (lossScale) {
      assign(lossScale.numSteps, numSteps);
      assign(lossScale.scale, scale);
    }
  }
  assign(optimizer.iterations, counters[0]);
  if (hasRate && typeof optimizer.options.learningRate !== 'function')
    assign(optimizer.variables[1], counters[1]);
  if (optimizer instanceof Nadam)
    assign(optimizer.product, isBySlot ? counters[1] : slots[places.length]);
  if (!isBuilt) return true;
  optimizer.build(weights);
  const offset = offsetOf(optimizer);
  places.forEach((place, i) => {
    const slot = slotAt(optimizer, place)!;
    using value = slots[i].read(slot.dtype);
    using shifted = sumsGradients ? mul(value, -optimizer.learningRate) : add(value, offset);
    slot.assign(shifted);
  });
  return true;
}
