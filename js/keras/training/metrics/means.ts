// The metrics that are the mean of a value for each example.

import * as distances from '../losses/distances.js';
import * as entropies from '../losses/entropies.js';
import * as matches from './matches.js';
import { meanMaker } from './metric.js';
import { concordance, pearson } from './correlations.js';

/** How often a prediction equals its target. The name `'accuracy'` instead picks one of the next three. */
export const accuracy = meanMaker('Accuracy', 'max', {}, matches.exact);

/** How often a prediction is on the right side of `threshold`. */
export const binaryAccuracy = meanMaker(
  'BinaryAccuracy',
  'max',
  { threshold: 0.5 },
  matches.binary,
);

/** How often the best class is that of a one-hot target. */
export const categoricalAccuracy = meanMaker('CategoricalAccuracy', 'max', {}, matches.categorical);

/** How often the best class has the target's number. */
export const sparseCategoricalAccuracy = meanMaker(
  'SparseCategoricalAccuracy',
  'max',
  {},
  matches.sparse,
);

/** How often a one-hot target's class is among the `k` best. */
export const topKCategoricalAccuracy = meanMaker(
  'TopKCategoricalAccuracy',
  'max',
  { k: 5 },
  matches.topK,
);

/** How often the class with the target's number is among the `k` best. */
export const sparseTopKCategoricalAccuracy = meanMaker(
  'SparseTopKCategoricalAccuracy',
  'max',
  { k: 5, fromSortedIds: false },
  matches.sparseTopK,
);

/** The mean of the loss of this name. */
export const meanSquaredError = meanMaker('MeanSquaredError', 'min', {}, distances.squaredError);

/** The mean of the loss of this name. */
export const meanAbsoluteError = meanMaker('MeanAbsoluteError', 'min', {}, distances.absoluteError);

/** The mean of the loss of this name. */
export const meanAbsolutePercentageError = meanMaker(
  'MeanAbsolutePercentageError',
  'min',
  {},
  distances.percentageError,
);

/** The mean of the loss of this name. */
export const meanSquaredLogarithmicError = meanMaker(
  'MeanSquaredLogarithmicError',
  'min',
  {},
  distances.logarithmicError,
);

/** The mean of the loss of this name. */
export const hinge = meanMaker('Hinge', 'min', {}, distances.hinge);

/** The mean of the loss of this name. */
export const squaredHinge = meanMaker('SquaredHinge', 'min', {}, distances.squaredHinge);

/** The mean of the loss of this name. */
export const categoricalHinge = meanMaker(
  'CategoricalHinge',
  'min',
  {},
  distances.categoricalHinge,
);

/** The mean of the loss of this name. */
export const klDivergence = meanMaker('KLDivergence', 'min', {}, distances.klDivergence);

/** The mean of the loss of this name. */
export const poisson = meanMaker('Poisson', 'min', {}, distances.poisson);

/** The mean of the loss of this name. */
export const binaryCrossentropy = meanMaker(
  'BinaryCrossentropy',
  'min',
  { fromLogits: false, labelSmoothing: 0 },
  entropies.binary,
);

/** The mean of the loss of this name. */
export const categoricalCrossentropy = meanMaker(
  'CategoricalCrossentropy',
  'min',
  entropies.ENTROPY,
  entropies.categorical,
);

/** The mean of the loss of this name. */
export const sparseCategoricalCrossentropy = meanMaker(
  'SparseCategoricalCrossentropy',
  'min',
  entropies.SPARSE,
  entropies.sparse,
);

/** The mean of the loss `logCosh`. */
export const logCoshError = meanMaker(
  'LogCoshError',
  'min',
  { name: 'logcosh' },
  distances.logCosh,
);

/** The mean cosine between a target and its prediction. */
export const cosineSimilarity = meanMaker(
  'CosineSimilarity',
  'max',
  { axis: -1 },
  distances.cosine,
);

/** The mean of Pearson's correlation along `axis`. */
export const pearsonCorrelation = meanMaker('PearsonCorrelation', 'max', { axis: -1 }, pearson);

/** The mean of the concordance correlation along `axis`. */
export const concordanceCorrelation = meanMaker(
  'ConcordanceCorrelation',
  'max',
  { axis: -1 },
  concordance,
);

export {
  accuracy as Accuracy,
  binaryAccuracy as BinaryAccuracy,
  categoricalAccuracy as CategoricalAccuracy,
  sparseCategoricalAccuracy as SparseCategoricalAccuracy,
  topKCategoricalAccuracy as TopKCategoricalAccuracy,
  sparseTopKCategoricalAccuracy as SparseTopKCategoricalAccuracy,
  meanSquaredError as MeanSquaredError,
  meanAbsoluteError as MeanAbsoluteError,
  meanAbsolutePercentageError as MeanAbsolutePercentageError,
  meanSquaredLogarithmicError as MeanSquaredLogarithmicError,
  hinge as Hinge,
  squaredHinge as SquaredHinge,
  categoricalHinge as CategoricalHinge,
  klDivergence as KLDivergence,
  poisson as Poisson,
  binaryCrossentropy as BinaryCrossentropy,
  categoricalCrossentropy as CategoricalCrossentropy,
  sparseCategoricalCrossentropy as SparseCategoricalCrossentropy,
  logCoshError as LogCoshError,
  cosineSimilarity as CosineSimilarity,
  pearsonCorrelation as PearsonCorrelation,
  concordanceCorrelation as ConcordanceCorrelation,
};
