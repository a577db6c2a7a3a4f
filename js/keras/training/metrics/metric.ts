// Metric: sums that ops take over each batch, and a result that follows from their totals.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { ones } from '../../../ops/creation.js';
import { stack } from '../../../ops/join-split.js';
import { broadcastTo } from '../../../ops/layout.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { reduceMean } from '../../../ops/reductions.js';
import { shape } from '../../../ops/shape.js';
import { tidy } from '../../../values/lifetime.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import { instanceName, type Serialized } from '../../engine/config.js';
import { maskOf } from '../../engine/masks.js';
import { maker, type Maker } from '../../parts/makers.js';
import { asFloats, outcomeOf, spreadOver, weightsFor, type Outcome } from '../alignment.js';
import { isOnTensors, valuesOf, type LossFunction } from '../losses/loss.js';

/** The option that every metric takes. */
export interface MetricOptions {
  /** Its key in the logs. */
  name?: string;
}

/** Whether less is better, or more. */
export type Goal = 'min' | 'max';

export interface Measure {
  goal: Goal | undefined;
  /** Numbers that add up from batch to batch. */
  sums(outcome: Outcome): Tensor;
  result(totals: Float64Array): number | number[];
}

/** `totals` with the elements of `sums` added. They are doubles, so long runs lose nothing. */
export function accumulate(totals: Float64Array | undefined, sums: Tensor): Float64Array {
  const added = sums.data() as Float32Array;
  totals ??= new Float64Array(added.length);
  if (totals.length !== added.length) throw invalidArgument('The number of classes has changed');
  for (let i = 0; i < added.length; i++) totals[i] += added[i];
  return totals;
}

/** What `compile` takes as a metric. `fit` keeps totals of its own, so models can share one. */
export class Metric {
  /** @internal */
  declare serialize?: () => Serialized | string;
  #totals: Float64Array | undefined;

  /** @internal */
  constructor(
    /** Its key in the logs. */
    readonly name: string,
    /** @internal */
    readonly measure: Measure,
  ) {
    if (typeof name !== 'string') {
      throw invalidArgument(`A metric's name must be text, but is ${describeValue(name)}`);
    }
  }

  /** Adds a batch, for use outside `fit` and `evaluate`. */
  updateState(yTrue: Operand, yPred: Operand, sampleWeight?: Operand): void {
    using sums = tidy(() => this.measure.sums(outcomeOf(yTrue, yPred, sampleWeight)));
    this.#totals = accumulate(this.#totals, sums);
  }

  /** For the batches so far. Some metrics give a number for each class or threshold. */
  result(): number | number[] {
    return this.#totals ? this.measure.result(this.#totals) : 0;
  }

  /** Forgets the batches so far. */
  resetState(): void {
    this.#totals = undefined;
  }
}

export const ratio = (part: number, whole: number) => (whole === 0 ? 0 : part / whole);

export const sumOf = (items: Iterable<number>) => [...items].reduce((a, b) => a + b, 0);

/** `totals` as `count` rows. */
export function rowsOf(totals: Float64Array, count: number): number[][] {
  const length = totals.length / count;
  return Array.from({ length: count }, (_, i) => [
    ...totals.subarray(i * length, (i + 1) * length),
  ]);
}

/** A weight for each of `values`. */
export const everyWeight = (values: Tensor, weights: Tensor | undefined) =>
  weights ? broadcastTo(spreadOver(values, weights), shape(values)) : ones(shape(values));

/** Each example counts once, however many values it has. */
export function meanOf(formula: LossFunction, goal: Goal | undefined): Measure {
  return {
    goal,
    sums(outcome) {
      const given = valuesOf(formula, outcome);
      const values = asFloats(given);
      // As in Keras, a formula's own mask counts only among other weights.
      const own = (outcome.weights ?? outcome.mask) && maskOf(given);
      const weights = weightsFor(values, outcome.weights, outcome.mask, own);
      const count = asFloats(shape(outcome.yPred).slice('0'));
      const means = weights
        ? [reduceMean(mul(values, weights)), reduceMean(weights)]
        : [reduceMean(values), 1];
      return mul(stack(means), count);
    },
    result: ([total, count]) => ratio(total, count),
  };
}

type Defaults<Settings> = { [Key in keyof Settings]: Settings[Key] | undefined } & MetricOptions;

export type MetricMaker<Settings> = Maker<Settings & MetricOptions, Metric>;

/** `prepare` checks the settings. */
export function metricMaker<Settings extends object>(
  className: string,
  defaults: Defaults<Settings>,
  prepare: (settings: Settings) => Measure,
): MetricMaker<Settings> {
  const all = { ...defaults, name: defaults.name ?? instanceName(className) };
  const make = (settings: Settings & MetricOptions) =>
    new Metric(settings.name!, prepare(settings));
  return maker(['metrics', className], all as never, make) as never;
}

/** Called on targets and predictions, it gives the value for each example. */
export function meanMaker<Settings extends object>(
  className: string,
  goal: Goal,
  defaults: Settings,
  prepare: (settings: Settings) => LossFunction,
): MetricMaker<Settings> &
  ((yTrue: Operand, yPred: Operand, options?: Partial<Settings>) => Tensor) {
  const make = metricMaker<Settings>(className, defaults, (own) => meanOf(prepare(own), goal));
  function create(...args: never[]) {
    if (!isOnTensors(args)) return make(...args);
    const formula = maker<Settings, LossFunction>(
      ['metrics', className],
      defaults,
      prepare,
    )(args[2] ?? {});
    return tidy(() => valuesOf(formula, outcomeOf(args[0], args[1])));
  }
  return Object.assign(create, { className }) as never;
}
