// What `compile` asks of each output: its loss and its metrics.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { requireSettings } from '../../base/settings.js';
import { nameMaker } from '../../base/unique-names.js';
import type { Tensor } from '../../values/tensor.js';
import { isSerialized, type Serialized } from '../engine/config.js';
import { makeFrom, nameIfMaker, type Catalog } from '../parts/makers.js';
import * as entropies from './losses/entropies.js';
import * as lossMakers from './losses/index.js';
import { lossOf, type Loss, type LossFunction } from './losses/loss.js';
import * as metricMakers from './metrics/index.js';
import * as matches from './metrics/matches.js';
import { meanOf, Metric } from './metrics/metric.js';
import { isByName, type Ports } from './ports.js';

/** A name such as `'mse'`, one of `tl.keras.losses`, or a function of your own. */
export type LossOption = string | LossFunction | Serialized;

/** A name such as `'accuracy'`, one of `tl.keras.metrics`, or a function of your own. */
export type MetricOption = string | Metric | LossFunction | Serialized;

/** One for every output; or one for each, in an array or under their names. */
export type PerOutput<T> = T | readonly (T | null)[] | Readonly<Record<string, T | null>>;

/** The options of `compile` that concern the outputs. */
export interface ObjectiveOptions {
  /** It can be left out if layers call `addLoss`. */
  loss?: PerOutput<LossOption>;
  lossWeights?: PerOutput<number>;
  /** As in Keras 3, an array as long as the outputs has an item for each. */
  metrics?: PerOutput<MetricOption | readonly MetricOption[]>;
  /** Metrics that take the weights of samples and classes into account. */
  weightedMetrics?: PerOutput<MetricOption | readonly MetricOption[]>;
}

export interface Objective {
  loss: Loss | undefined;
  lossWeight: number;
  metrics: Metric[];
  weightedMetrics: Metric[];
}

const ALIASES = {
  mse: 'MeanSquaredError',
  mae: 'MeanAbsoluteError',
  mape: 'MeanAbsolutePercentageError',
  msle: 'MeanSquaredLogarithmicError',
  bce: 'BinaryCrossentropy',
  kld: 'KLDivergence',
  kullbackleiblerdivergence: 'KLDivergence',
  cosine: 'CosineSimilarity',
  cosineproximity: 'CosineSimilarity',
};
const LOSSES: Catalog = {
  kind: 'loss',
  makers: lossMakers,
  aliases: { ...ALIASES, huberloss: 'Huber' },
};
const METRICS: Catalog = {
  kind: 'metric',
  makers: metricMakers,
  aliases: { ...ALIASES, logcosh: 'LogCoshError', rmse: 'RootMeanSquaredError' },
};

/** Picks the formula that suits the shapes. */
function byShapes(
  binary: LossFunction,
  sparse: LossFunction,
  categorical: LossFunction,
): LossFunction {
  return (y: Tensor, p: Tensor) => {
    if (p.rank === 1 || p.shape!.at(-1) === 1) return binary(y, p);
    return (y.rank! < p.rank! || y.shape!.at(-1) === 1 ? sparse : categorical)(y, p);
  };
}

const anyAccuracy = () =>
  byShapes(matches.binary({ threshold: 0.5 }), matches.sparse(), matches.categorical());

const anyEntropy = () =>
  byShapes(
    entropies.binary(entropies.ENTROPY),
    entropies.sparse(entropies.SPARSE),
    entropies.categorical(entropies.ENTROPY),
  );

const isEntropy = (option: unknown) =>
  typeof option === 'string' && /^(ce|crossentropy)$/i.test(option);

export function getLoss(given: unknown): Loss {
  const option = nameIfMaker(given);
  if (isEntropy(option))
    return Object.assign(lossOf(anyEntropy()), { serialize: () => option as string });
  if (typeof option !== 'function') return makeFrom(LOSSES, option);
  return 'formula' in option ? (option as Loss) : lossOf(option as LossFunction);
}

/** `name` replaces the one that it would have. */
export function getMetric(given: unknown, name?: string): Metric {
  if (given instanceof Metric) return given;
  const option = nameIfMaker(given);
  if (typeof option === 'function') {
    const formula = 'formula' in option ? (option as Loss).formula : (option as LossFunction);

    return new Metric(
      name ?? (option.name || 'metric'),
      meanOf(formula, 'formula' in option ? 'min' : undefined),
    );
  }
  if (isSerialized(option) || option !== given)
    return makeFrom(METRICS, option, name ? { name } : {});
  if (typeof option !== 'string') throw invalidArgument(`Unknown metric ${describeValue(option)}`);
  if (isEntropy(option)) return new Metric(option, meanOf(anyEntropy(), 'min'));
  if (!/^acc(uracy)?$/i.test(option)) return makeFrom(METRICS, option, { name: name ?? option });
  return Object.assign(new Metric(option, meanOf(anyAccuracy(), 'max')), {
    serialize: () => option,
  });
}

const isAbsent = (value: unknown) => value === undefined || value === null;

function eachOutput(outputs: Ports, given: unknown, what: string): unknown[] {
  const isShared = !Array.isArray(given) && !isByName(given);
  if (isShared) return outputs.all.map(() => given);
  if (Array.isArray(given) && outputs.all.length === 1) {
    if (given.length === 1) return given;
    throw invalidArgument(`${what} has ${given.length} items, but the model has one output`);
  }
  return outputs.arrange(given, what);
}

function metricsOf(outputs: Ports, given: unknown, what: string): Metric[][] {
  const count = outputs.all.length;
  const isShared =
    Array.isArray(given) && (count === 1 || (given.length !== count && !given.some(Array.isArray)));
  const lists = isShared ? outputs.all.map(() => given) : eachOutput(outputs, given, what);
  return lists.map((list) =>
    [list]
      .flat(2)
      .filter((each) => !isAbsent(each))
      .map((each) => getMetric(each)),
  );
}

export function objectivesOf(outputs: Ports, options: ObjectiveOptions): Objective[] {
  const lossWeights = eachOutput(outputs, options.lossWeights, 'lossWeights');
  const metrics = metricsOf(outputs, options.metrics, 'metrics');
  const weighted = metricsOf(outputs, options.weightedMetrics, 'weightedMetrics');
  return eachOutput(outputs, options.loss, 'loss').map((loss, i) => {
    const lossWeight = (lossWeights[i] ?? 1) as number;
    requireSettings('a finite number', { lossWeights: lossWeight });
    return {
      loss: isAbsent(loss) ? undefined : getLoss(loss),
      lossWeight,
      metrics: metrics[i],
      weightedMetrics: weighted[i],
    };
  });
}

/** A metric of one output, under its key in the logs. */
export interface Logged {
  key: string;
  output: number;
  metric: Metric;
  isWeighted: boolean;
}

export function loggedMetrics(
  names: readonly string[],
  objectives: readonly Objective[],
): Logged[] {
  const unique = nameMaker(['loss']);
  const logged: Logged[] = [];
  for (const isWeighted of [false, true]) {
    objectives.forEach(({ metrics, weightedMetrics }, output) => {
      const prefix = names.length > 1 ? `${names[output]}_` : '';
      for (const metric of isWeighted ? weightedMetrics : metrics) {
        const isTaken = isWeighted && logged.some(({ key }) => key === prefix + metric.name);
        const key = unique(`${prefix}${isTaken ? 'weighted_' : ''}${metric.name}`);
        logged.push({ key, output, metric, isWeighted });
      }
    });
  }
  return logged;
}
