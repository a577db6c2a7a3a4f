// Rewrites the settings and weights of Keras 1, and the kernels of Theano, as Keras 2 has them.

import { OpError } from '../../base/errors.js';
import { tidy } from '../../values/lifetime.js';
import { concat } from '../../ops/join-split.js';
import { reverse } from '../../ops/layout.js';
import { squeeze } from '../../ops/shape.js';
import { isSerialized, mapKeys, type StoredArray, type StoredConfig } from '../engine/config.js';
import { layersOf, networkKind } from './catalog.js';
import { unsupportedSetting, type StoredLayer } from './stored-json.js';
import type { HeldWeight, NamedArray } from './weight-order.js';

const SETTINGS = new Map(
  Object.entries({
    output_dim: 'units',
    nb_filter: 'filters',
    filter_length: 'kernel_size',
    subsample: 'strides',
    subsample_length: 'strides',
    atrous_rate: 'dilation_rate',
    border_mode: 'padding',
    pool_length: 'pool_size',
    stride: 'strides',
    length: 'size',
    bias: 'use_bias',
    init: 'kernel_initializer',
    inner_init: 'recurrent_initializer',
    inner_activation: 'recurrent_activation',
    W_regularizer: 'kernel_regularizer',
    U_regularizer: 'recurrent_regularizer',
    b_regularizer: 'bias_regularizer',
    W_constraint: 'kernel_constraint',
    b_constraint: 'bias_constraint',
    dropout_W: 'dropout',
    dropout_U: 'recurrent_dropout',
    p: 'rate',
    sigma: 'stddev',
    input_dtype: 'dtype',
  }),
);

const MERGES = new Map(
  Object.entries({
    sum: 'Add',
    mul: 'Multiply',
    ave: 'Average',
    max: 'Maximum',
    concat: 'Concatenate',
  }),
);

// They say nothing about what a trained layer computes.
const WITHOUT_EFFECT = /^(input_dim|input_length|consume_less|forget_bias_init|dim_ordering|mode)$/;

/** A regularizer or a constraint had its class under `name`, beside its settings. */
function upgradePart(value: unknown): unknown {
  if (isSerialized(value)) return upgradeKeras1(value);
  const { name, m: max_value, ...config } = Object(value);
  if (typeof value !== 'object' || typeof name !== 'string') return value;
  if (/Regularizer$/.test(name)) return { class_name: 'L1L2', config };
  return { class_name: name, config: max_value ? { max_value, ...config } : config };
}

function upgradeMerge(stored: StoredLayer): StoredLayer {
  const { name, mode, concat_axis: axis, layers } = stored.config;
  const className = MERGES.get(mode as string);
  // It stays a Merge, and is refused as that.
  if (!className || layers) return stored;
  return {
    ...stored,
    class_name: className,
    config: mode === 'concat' ? { name, axis } : { name },
  };
}

export function upgradeKeras1(stored: StoredLayer): StoredLayer {
  const { class_name: className, config: old } = stored;
  if (networkKind(stored)) {
    const layers = layersOf(stored).map(upgradeKeras1);
    return { ...stored, config: { ...(Array.isArray(old) ? {} : old), layers } };
  }
  if (className === 'Merge') return upgradeMerge(stored);
  const where = `The layer '${old.name}' of Keras 1`;
  // The file does not say whether Theano wrote it, and so whether its kernels are flipped.
  if (old.dim_ordering === 'th') throw unsupportedSetting(where, 'dim_ordering', 'th');
  if (old.mode) throw unsupportedSetting(where, 'mode', old.mode);
  const isEmbedding = className === 'Embedding';
  const kept = Object.entries(old)
    .filter(([key]) => !WITHOUT_EFFECT.test(key) && !/^nb_(row|col)$/.test(key))
    .filter(([key]) => key !== 'init' || /Dense|Conv|LSTM|GRU|RNN/.test(className))
    .filter(([key]) => key !== 'input_dtype' || old.batch_input_shape)
    .map(([key, value]) => [key, upgradePart(value)]);
  const config: StoredConfig = mapKeys(Object.fromEntries(kept), (key) => {
    const name = SETTINGS.get(key) ?? key;
    return isEmbedding ? name.replace('kernel', 'embeddings').replace('units', 'output_dim') : name;
  });
  if (old.nb_row) config.kernel_size = [old.nb_row, old.nb_col];
  if (isEmbedding) Object.assign(config, { input_dim: old.input_dim, dropout: null });
  if (className === 'GRU') config.reset_after = false;
  return { ...stored, class_name: className.replace(/^(Atrous)?Convolution/, 'Conv'), config };
}

/** A recurrent layer had weights for each gate. */
export function joinKeras1Gates(arrays: readonly NamedArray[]): NamedArray[] {
  const upgraded: NamedArray[] = [];
  for (let at = 0; at < arrays.length;) {
    const [name, array] = arrays[at];
    const first = /_W_([iz])(:0)?$/.exec(name)?.[1];
    if (first) {
      // An LSTM's came as input, cell, forget and output.
      const gates = first === 'i' ? [0, 2, 1, 3] : [0, 1, 2];
      for (const part of [0, 1, 2]) {
        upgraded.push([name, joined(gates.map((gate) => arrays[at + 3 * gate + part]?.[1]))]);
      }
      at += 3 * gates.length;
    } else {
      upgraded.push([name, array]);
      at++;
    }
  }
  return upgraded;
}

function joined(parts: readonly StoredArray[]): StoredArray {
  if (!parts.every(Boolean))
    throw new OpError('DATA_LOSS', 'The weights of some gates are missing');
  const { shape } = parts[0];
  return {
    shape: shape.with(-1, shape.at(-1)! * parts.length),
    read: (dtype) =>
      tidy(() =>
        concat(
          parts.map((part) => part.read(dtype)),
          -1,
        ),
      ),
  };
}

/** A kernel for sequences had a width of 1. */
export function narrowKeras1Kernel({ variable }: HeldWeight, array: StoredArray): StoredArray {
  if (variable.rank !== 3 || array.shape.length !== 4 || array.shape[1] !== 1) return array;
  return {
    shape: array.shape.toSpliced(1, 1),
    read: (dtype) => tidy(() => squeeze(array.read(dtype), { axis: [1] })),
  };
}

/** Theano's convolutions were true ones, and TensorFlow's are correlations. */
export function flipTheanoKernel({ holders }: HeldWeight, array: StoredArray): StoredArray {
  const { shape } = array;
  if (shape.length < 3 || !holders.at(-1)!.className.startsWith('Conv')) return array;
  const axes = shape.slice(2).map((_, axis) => axis);
  return { shape, read: (dtype) => tidy(() => reverse(array.read(dtype), axes)) };
}
