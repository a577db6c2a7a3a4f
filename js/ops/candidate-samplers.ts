// The functions of `tl.random` that draw negative classes for a sampled loss.

import type { OpAttrs, Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { classMatrix } from './class-matrix.js';
import { applySeeded, type SeedOptions } from './random-seed.js';

/** Classes drawn for a whole batch, and how many times a draw is expected to hold each class. */
export interface SampledValues {
  /** An `int64` vector. */
  sampledCandidates: Tensor;
  /** Of shape `[batch, numTrue]`. */
  trueExpectedCount: Tensor;
  sampledExpectedCount: Tensor;
}

/** The options of the candidate samplers. */
export interface SamplerOptions extends SeedOptions {
  /** Whether no class is drawn twice, as by default. */
  unique?: boolean;
}

/** The options of `fixedUnigramCandidateSampler`. */
export interface UnigramSamplerOptions extends SamplerOptions {
  /** The power that the counts are raised to. By default, 1; word2vec uses 0.75. */
  distortion?: number;
}

function sample(type: string, classes: Operand, attrs: OpAttrs, options: SamplerOptions) {
  return tidy((): SampledValues => {
    const { matrix, numTrue } = classMatrix(classes, 'trueClasses');
    const all = { ...attrs, num_true: numTrue, unique: options.unique ?? true };
    const [sampledCandidates, trueExpectedCount, sampledExpectedCount] = applySeeded(
      type,
      [matrix],
      all,
      options,
    );
    return { sampledCandidates, trueExpectedCount, sampledExpectedCount };
  });
}

/** Draws equally likely classes from `[0, rangeMax)`. `trueClasses` is `[batch]` or `[batch, numTrue]`. */
export function uniformCandidateSampler(
  trueClasses: Operand,
  numSampled: number,
  rangeMax: number,
  options: SamplerOptions = {},
): SampledValues {
  checkOptions('uniformCandidateSampler', options, 'unique', 'seed');
  const attrs = { num_sampled: numSampled, range_max: rangeMax };
  return sample('UniformCandidateSampler', trueClasses, attrs, options);
}

/** Draws classes by Zipf's law, which suits those numbered from most to least frequent. */
export function logUniformCandidateSampler(
  trueClasses: Operand,
  numSampled: number,
  rangeMax: number,
  options: SamplerOptions = {},
): SampledValues {
  checkOptions('logUniformCandidateSampler', options, 'unique', 'seed');
  const attrs = { num_sampled: numSampled, range_max: rangeMax };
  return sample('LogUniformCandidateSampler', trueClasses, attrs, options);
}

/**
 * Draws classes in proportion to `unigrams`, which has a count for each. An eager call reads all
 * the counts, so use it under `trace`.
 */
export function fixedUnigramCandidateSampler(
  trueClasses: Operand,
  numSampled: number,
  unigrams: ArrayLike<number>,
  options: UnigramSamplerOptions = {},
): SampledValues {
  const caller = 'fixedUnigramCandidateSampler';
  const { distortion } = checkOptions(caller, options, 'distortion', 'unique', 'seed');
  const counts = Array.from(unigrams ?? []);
  const attrs = { num_sampled: numSampled, range_max: counts.length, unigrams: counts, distortion };
  return sample('FixedUnigramCandidateSampler', trueClasses, attrs, options);
}
