// `tl.keras.activations`

export {
  elu,
  gelu,
  leakyRelu,
  logSigmoid,
  logSoftmax,
  relu,
  relu6,
  selu,
  silu,
  silu as swish,
  softmax,
  softplus,
  softsign,
} from '../../ops/activations.js';
export { exp as exponential, sigmoid, tanh } from '../../ops/math-functions.js';
export {
  celu,
  glu,
  hardShrink,
  hardSigmoid,
  hardSilu,
  hardSilu as hardSwish,
  hardTanh,
  linear,
  mish,
  softShrink,
  sparsePlus,
  sparseSigmoid,
  sparsemax,
  squareplus,
  tanhShrink,
} from './activation-functions.js';
