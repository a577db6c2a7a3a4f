// The functions of TensorFlow that a Keras 2 model may apply.

import type { Arguments, Definition } from '../definition.js';
import { namesOf } from '../definition.js';
import { ARRAYS } from './arrays.js';
import { DIRECT } from './direct.js';
import { MATH } from './math.js';
import { NN } from './nn.js';
import { pureSignature, RAW_FUNCTIONS, rawDefinition } from './raw.js';

const PORTABLE = new Map<string, Definition>(Object.entries({ ...MATH, ...ARRAYS, ...NN }));
const OTHERS = new Map<string, Definition>(Object.entries(DIRECT));

/** The functions of TensorFlow 1 that differ from their successors by more than `OLD_NAMES`. */
const CHANGED_SINCE_V1 = /^(batch_to_space|image\.resize|nn\.softmax_cross_entropy_with_logits)$/;

const OLD_NAMES: Record<string, string> = {
  boxInd: 'boxIndices',
  dilationRate: 'dilations',
  dim: 'axis',
  dimension: 'axis',
  filter: 'filters',
  keepDims: 'keepdims',
  ksizes: 'sizes',
  rate: 'dilations',
  reductionIndices: 'axis',
  squeezeDims: 'axis',
};

/** Hints, which change no result. */
const HINTS = /^(validateIndices|optimize|[ab]IsSparse|useCudnnOnGpu|dtypeHint|preferredDtype)$/;

export interface TensorFlowFunction extends Definition {
  /** Whether it is written with Keras 3's ops, for constant settings at least. */
  readonly isPortable: boolean;
}

export function findRawOp(name: string): TensorFlowFunction | undefined {
  const signature = pureSignature(name);
  return signature && { ...rawDefinition(signature), isPortable: false };
}

/** `name` is without the `tf.` in front. */
export function findFunction(name: string): TensorFlowFunction | undefined {
  const found = PORTABLE.get(name) ?? OTHERS.get(name);
  if (found) return { ...found, isPortable: PORTABLE.has(name) };
  if (Object.hasOwn(RAW_FUNCTIONS, name)) return findRawOp(RAW_FUNCTIONS[name]);
  const [, prefix, rest] = /^(raw_ops|compat\.v1)\.(.*)/.exec(name) ?? [];
  if (prefix === 'raw_ops') return findRawOp(rest);
  return prefix && !CHANGED_SINCE_V1.test(rest) && !rest.startsWith('compat')
    ? findFunction(rest)
    : undefined;
}

/** `given` under the names that the function knows, and without those that say nothing. */
export function currentArguments(definition: Definition, given: Arguments): Arguments {
  const names = namesOf(definition);
  const current: Arguments = {};
  for (const [key, value] of Object.entries(given)) {
    if (names.includes(key)) current[key] ??= value;
    else if (value === null || value === '' || HINTS.test(key)) continue;
    else current[names.includes(OLD_NAMES[key]) ? OLD_NAMES[key] : key] = value;
  }
  return current;
}
