// `tl.keras.losses`

import * as distances from './distances.js';
import * as entropies from './entropies.js';
import { ENTROPY, SPARSE } from './entropies.js';
import { lossMaker } from './loss.js';
import * as structured from './structured.js';

export type { Loss, LossFunction, LossMaker, LossOptions } from './loss.js';

/** The mean of the squared errors along the last axis. */
export const meanSquaredError = lossMaker('MeanSquaredError', {}, distances.squaredError);

/** The mean of the errors' sizes along the last axis. */
export const meanAbsoluteError = lossMaker('MeanAbsoluteError', {}, distances.absoluteError);

/** The mean error, in percent of the target. */
export const meanAbsolutePercentageError = lossMaker(
  'MeanAbsolutePercentageError',
  {},
  distances.percentageError,
);

/** The mean squared error of `log(1 + x)`. */
export const meanSquaredLogarithmicError = lossMaker(
  'MeanSquaredLogarithmicError',
  {},
  distances.logarithmicError,
);

/** Quadratic in errors up to `delta`, and linear beyond. */
export const huber = lossMaker('Huber', { delta: 1 }, distances.huber, { name: 'huber_loss' });

/** The mean of `log(cosh(error))`. */
export const logCosh = lossMaker('LogCosh', {}, distances.logCosh);

/** Minus the cosine between the target and the prediction. */
export const cosineSimilarity = lossMaker(
  'CosineSimilarity',
  { axis: -1 },
  distances.negativeCosine,
);

/** `max(1 - yTrue * yPred, 0)`, for targets of -1 and 1, or of 0 and 1. */
export const hinge = lossMaker('Hinge', {}, distances.hinge);

/** The square of `hinge`. */
export const squaredHinge = lossMaker('SquaredHinge', {}, distances.squaredHinge);

/** How far the right class falls short of leading by 1. */
export const categoricalHinge = lossMaker('CategoricalHinge', {}, distances.categoricalHinge);

/** The Kullback-Leibler divergence of the predictions from the targets. */
export const klDivergence = lossMaker('KLDivergence', {}, distances.klDivergence);

/** The mean of `yPred - yTrue * log(yPred)`. */
export const poisson = lossMaker('Poisson', {}, distances.poisson);

/** 1 less the Dice coefficient, over `axis` or the whole batch. */
export const dice = lossMaker('Dice', { axis: null as distances.Axes }, distances.dice);

/** Like `dice`, with a weight for each kind of mistake. */
export const tversky = lossMaker(
  'Tversky',
  { alpha: 0.5, beta: 0.5, axis: null as distances.Axes },
  distances.tversky,
);

/** For targets of 0 and 1. */
export const binaryCrossentropy = lossMaker('BinaryCrossentropy', ENTROPY, entropies.binary);

/** `binaryCrossentropy` that weighs easy examples less. */
export const binaryFocalCrossentropy = lossMaker(
  'BinaryFocalCrossentropy',
  { applyClassBalancing: false, alpha: 0.25, gamma: 2, ...ENTROPY },
  entropies.binaryFocal,
);

/** For one-hot targets. */
export const categoricalCrossentropy = lossMaker(
  'CategoricalCrossentropy',
  ENTROPY,
  entropies.categorical,
);

/** `categoricalCrossentropy` that weighs easy examples less. */
export const categoricalFocalCrossentropy = lossMaker(
  'CategoricalFocalCrossentropy',
  { alpha: 0.25 as number | number[], gamma: 2, ...ENTROPY },
  entropies.categoricalFocal,
);

/** For targets that are classes' numbers. */
export const sparseCategoricalCrossentropy = lossMaker(
  'SparseCategoricalCrossentropy',
  SPARSE,
  entropies.sparse,
  { takesClasses: true },
);

/** `(1 - p ** q) / q` of the right class's probability, which tolerates wrong labels. */
export const categoricalGeneralizedCrossEntropy = lossMaker(
  'CategoricalGeneralizedCrossEntropy',
  { q: 0.5 },
  entropies.generalized,
  { takesClasses: true },
);

/** Connectionist temporal classification, from logits. Class 0 is the blank, and pads the labels. */
export const ctc = lossMaker('CTC', {}, structured.ctc);

/** Draws together the unit embeddings of a batch that have the same label. */
export const circle = lossMaker(
  'Circle',
  { gamma: 80, margin: 0.4, removeDiagonal: true },
  structured.circle,
);

export {
  meanSquaredError as MeanSquaredError,
  meanAbsoluteError as MeanAbsoluteError,
  meanAbsolutePercentageError as MeanAbsolutePercentageError,
  meanSquaredLogarithmicError as MeanSquaredLogarithmicError,
  huber as Huber,
  logCosh as LogCosh,
  cosineSimilarity as CosineSimilarity,
  hinge as Hinge,
  squaredHinge as SquaredHinge,
  categoricalHinge as CategoricalHinge,
  klDivergence as KLDivergence,
  poisson as Poisson,
  dice as Dice,
  tversky as Tversky,
  binaryCrossentropy as BinaryCrossentropy,
  binaryFocalCrossentropy as BinaryFocalCrossentropy,
  categoricalCrossentropy as CategoricalCrossentropy,
  categoricalFocalCrossentropy as CategoricalFocalCrossentropy,
  sparseCategoricalCrossentropy as SparseCategoricalCrossentropy,
  categoricalGeneralizedCrossEntropy as CategoricalGeneralizedCrossEntropy,
  ctc as CTC,
  circle as Circle,
};
