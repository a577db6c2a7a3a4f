// Activations by Keras's names, and as its files store them.

import * as ops from '../../ops/activations.js';
import { abs, exp, sigmoid, square, tanh } from '../../ops/math-functions.js';
import { cos, sin } from '../../ops/math-trigonometry.js';
import type { Tensor } from '../../values/tensor.js';
import { isSerialized, snakeCase } from '../engine/config.js';
import type { PolicyName } from '../engine/policy.js';
import { isLegacyHardSigmoidLayer, legacyHardSigmoidLayer } from '../saving/legacy-hard-sigmoid.js';
import * as composed from './activation-functions.js';

export const ACTIVATIONS: Record<string, (x: Tensor) => Tensor> = {
  abs,
  celu: composed.celu,
  cos,
  elu: ops.elu,
  exponential: exp,
  gelu: ops.gelu,
  gelu_new: (x) => ops.gelu(x, { approximate: true }),
  glu: composed.glu,
  hard_shrink: composed.hardShrink,
  hard_sigmoid: composed.hardSigmoid,
  hard_silu: composed.hardSilu,
  hard_tanh: composed.hardTanh,
  leaky_relu: ops.leakyRelu,
  legacy_hard_sigmoid: composed.legacyHardSigmoid,
  linear: composed.linear,
  log_sigmoid: ops.logSigmoid,
  log_softmax: ops.logSoftmax,
  mish: composed.mish,
  relu: ops.relu,
  relu6: ops.relu6,
  selu: ops.selu,
  sigmoid,
  silu: ops.silu,
  sin,
  soft_shrink: composed.softShrink,
  softmax: ops.softmax,
  softplus: ops.softplus,
  softsign: ops.softsign,
  sparse_plus: composed.sparsePlus,
  sparse_sigmoid: composed.sparseSigmoid,
  sparsemax: composed.sparsemax,
  square,
  squareplus: composed.squareplus,
  tanh,
  tanh_shrink: composed.tanhShrink,
};

/** Keras's other names, and those of TensorFlow's functions, which a layer may be given. */
const ALIASES: Record<string, string> = {
  absolute: 'abs',
  exp: 'exponential',
  hard_swish: 'hard_silu',
  identity: 'linear',
  log_softmax_v2: 'log_softmax',
  softmax_v2: 'softmax',
  swish: 'silu',
};

const storedFunction = (module: string, name: string) => ({
  module,
  class_name: 'function',
  config: name,
  registered_name: name,
});

/** Those for which Keras 3 has no name. */
const STORED: Record<string, object> = {
  abs: storedFunction('keras.ops', 'abs'),
  cos: storedFunction('keras.ops', 'cos'),
  sin: storedFunction('keras.ops', 'sin'),
  square: storedFunction('keras.ops', 'square'),
  gelu_new: {
    module: 'keras.src.ops.nn',
    class_name: 'Gelu',
    config: { approximate: true },
    registered_name: 'Gelu',
  },
};

/** The name of a built-in activation, from any way of giving or storing it. */
export function activationName(given: unknown): string | undefined {
  if (typeof given === 'function') {
    return Object.keys(ACTIVATIONS).find((name) => ACTIVATIONS[name] === given);
  }
  if (isSerialized(given)) {
    const { class_name: className, module, config } = given;
    if (className === 'Gelu' && module?.startsWith('keras.')) {
      return config.approximate === false ? 'gelu' : 'gelu_new';
    }
    if (isLegacyHardSigmoidLayer(given)) return 'legacy_hard_sigmoid';
    return className === 'function' ? activationName(config) : undefined;
  }
  if (given === null) return 'linear';
  if (typeof given !== 'string') return undefined;
  const name = snakeCase(given);
  if (Object.hasOwn(ALIASES, name)) return ALIASES[name];
  return Object.hasOwn(ACTIVATIONS, name) ? name : undefined;
}

/** A built-in one as Keras 3 stores it. Any other is returned. */
export function serializeActivation(option: unknown, policy: PolicyName): unknown {
  const name = activationName(option);
  if (name === 'legacy_hard_sigmoid') return legacyHardSigmoidLayer(policy);
  return name === undefined ? option : (STORED[name] ?? name);
}
