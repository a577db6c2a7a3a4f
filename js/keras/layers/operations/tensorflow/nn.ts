// `tf.nn` and `tf.image`, by the names that Keras 2 stores.

import type { DType } from '../../../../base/dtype.js';
import { biasAdd } from '../../../../ops/activations.js';
import { Tensor } from '../../../../values/tensor.js';
import { isFloat } from '../../../engine/policy.js';
import { indicesTo } from '../../shapes.js';
import { listOf, rankOf, type Axes } from '../axes.js';
import { choose, op, unsupported } from '../definition.js';
import { limitsOf } from '../keras/core.js';
import type { Value } from '../values.js';
import { alike, converted, keras, unary, type KerasClass } from './portable.js';

type Sizes = number | number[] | null;

const isChannelsFirst = (format: string | null) => format?.startsWith('NC') ?? false;

const formatOf = (format: string | null) =>
  isChannelsFirst(format) ? 'channels_first' : 'channels_last';

/** TensorFlow's lists may also have a 1 for the batch and for the channels. */
function spatial(x: Tensor, given: Sizes, format: string | null): Sizes {
  const sizes = [...listOf(given ?? 1)];
  const outer =
    sizes.length === rankOf(x)
      ? [sizes.shift(), isChannelsFirst(format) ? sizes.shift() : sizes.pop()]
      : [];
  if (outer.some((size) => size !== 1))
    throw unsupported('A window across the batch or the channels', given);
  // Some of Keras 3's ops fail on the lists that a file makes of their tuples.
  return new Set(sizes).size === 1 ? sizes[0] : sizes;
}

/** The input, and Keras's name for the padding that it still needs. */
function withPadding(x: Tensor, padding: string | number[][]): [Tensor, string] {
  if (Array.isArray(padding)) return [keras('Pad', x, null, padding), 'valid'];
  return [x, choose('padding', padding, { VALID: 'valid', SAME: 'same' })];
}

const convolution = (className: KerasClass, filters: string, stridesName = 'strides') =>
  op(
    `x ${filters}!`,
    { [stridesName]: null, padding: 'VALID', dataFormat: null, dilations: null },
    (
      x: Tensor,
      kernel: Value,
      strides: Sizes,
      givenPadding: string,
      format: string | null,
      dilations: Sizes,
    ) => {
      const [padded, padding] = withPadding(x, givenPadding);
      const [steps, rates] = [strides, dilations].map((each) => spatial(x, each, format));
      return keras(className, padded, alike(x, kernel)[1], steps, padding, formatOf(format), rates);
    },
  );

const pooling = (className: KerasClass) =>
  op(
    'x',
    { ksize: undefined, strides: null, padding: undefined, dataFormat: null },
    (x: Tensor, size: Sizes, strides: Sizes, padding: string, format: string | null) => {
      const [window, steps] = [size, strides].map((each) => spatial(x, each, format));
      return keras(
        className,
        x,
        window,
        steps,
        choose('padding', padding, { VALID: 'valid', SAME: 'same' }),
        formatOf(format),
      );
    },
  );

const poolings = (name: string, className: KerasClass) =>
  Object.fromEntries(['', '1d', '2d', '3d'].map((suffix) => [name + suffix, pooling(className)]));

const blocks = (className: KerasClass) =>
  op('x', { blockSize: undefined, dataFormat: 'NHWC' }, (x: Tensor, size: number, format: string) =>
    keras(
      className,
      x,
      size,
      choose('data_format', format, { NHWC: 'channels_last', NCHW: 'channels_first' }),
    ),
  );

const alongAxis = (className: KerasClass) =>
  op('x', { axis: null }, (x: Tensor, axis: number | null) => keras(className, x, axis ?? -1));

function addBias(x: Tensor, given: Value, format: string | null): Tensor {
  const [, bias] = alike(x, given);
  if (isChannelsFirst(format) && rankOf(x) > 2) {
    return keras(
      'Add',
      x,
      keras(
        'ExpandDims',
        bias,
        indicesTo(rankOf(x) - 2).map((axis) => axis + 1),
      ),
    );
  }
  // The planner joins this op to a product before it.
  return x instanceof Tensor && bias instanceof Tensor ? biasAdd(x, bias) : keras('Add', x, bias);
}

function batchNormalize(
  x: Tensor,
  mean: Value,
  variance: Value,
  offset: Value | null,
  scale: Value | null,
  epsilon: number,
) {
  const [, centre, spread, shift, gain] = alike(x, mean, variance, offset ?? 0, scale ?? 1);
  const factor = keras('Multiply', keras('Rsqrt', keras('Add', spread, epsilon)), gain);
  return keras(
    'Add',
    keras('Multiply', x, factor),
    keras('Subtract', shift, keras('Multiply', centre, factor)),
  );
}

function resize(x: Tensor, size: unknown, method: string, antialias: boolean): Tensor {
  if (!(x instanceof Tensor) && /gaussian|mitchell/.test(method))
    throw unsupported('method', method);
  const pixels = method === 'nearest' ? x : converted(x, 'float32');
  return keras('Resize', pixels, size, method, antialias);
}

/** Integers are scaled from their range to that from 0 to 1. */
function convertPixels(x: Tensor, dtype: DType): Tensor {
  if (dtype === x.dtype || (isFloat(dtype) && isFloat(x.dtype))) return converted(x, dtype);
  if (!isFloat(dtype)) throw unsupported('dtype', dtype);
  return keras('Multiply', converted(x, dtype), 1 / (limitsOf(x.dtype)[1] - 1));
}

const flip = (axis: number) => op('x', {}, (x: Tensor) => keras('Flip', x, axis));

const BOX = {
  offsetHeight: undefined,
  offsetWidth: undefined,
  targetHeight: undefined,
  targetWidth: undefined,
};

const boxed = (className: KerasClass) =>
  op('x', BOX, (x: Tensor, top: number, left: number, height: number, width: number) =>
    keras(className, x, top, left, null, null, height, width),
  );

export const NN = {
  'nn.relu': unary('Relu'),
  'nn.relu6': unary('Relu6'),
  'nn.elu': unary('Elu'),
  'nn.selu': unary('Selu'),
  'nn.softsign': unary('Softsign'),
  'nn.leaky_relu': op('x', { alpha: 0.2 }, (x: Tensor, alpha: number) =>
    keras('LeakyRelu', x, alpha),
  ),
  'nn.gelu': op('x', { approximate: false }, (x: Tensor, approximate: boolean) =>
    keras('Gelu', x, approximate),
  ),
  'nn.silu': op('x', { beta: 1 }, (x: Tensor, beta: number) =>
    beta === 1
      ? keras('Silu', x)
      : keras('Multiply', x, keras('Sigmoid', keras('Multiply', x, beta))),
  ),
  'nn.crelu': op('x', { axis: -1 }, (x: Tensor, axis: number) =>
    keras('Relu', keras('Concatenate', [x, keras('Negative', x)], axis)),
  ),
  'nn.softmax': alongAxis('Softmax'),
  'nn.log_softmax': alongAxis('LogSoftmax'),
  'nn.bias_add': op('x bias!', { dataFormat: null }, addBias),
  'nn.moments': op(
    'x',
    { axes: undefined, keepdims: false },
    (x: Tensor, axes: Axes, keepDims: boolean) =>
      keras<Tensor[]>('Moments', x, listOf(axes), keepDims),
  ),
  'nn.batch_normalization': op(
    'x mean! variance! offset? scale?',
    { varianceEpsilon: undefined },
    batchNormalize,
  ),
  'nn.l2_loss': op('x', {}, (x: Tensor) =>
    keras('TrueDivide', keras('Sum', keras('Square', x)), 2),
  ),
  'nn.sigmoid_cross_entropy_with_logits': op(
    'labels! logits!',
    {},
    (labels: Value, logits: Value) => keras('BinaryCrossentropy', ...alike(labels, logits), true),
  ),
  'nn.softmax_cross_entropy_with_logits': op(
    'labels logits',
    { axis: -1 },
    (labels: Tensor, logits: Tensor, axis: number) =>
      keras('CategoricalCrossentropy', converted(labels, logits.dtype), logits, true, axis),
  ),
  'nn.sparse_softmax_cross_entropy_with_logits': op(
    'labels logits',
    {},
    (labels: Tensor, logits: Tensor) =>
      keras('SparseCategoricalCrossentropy', labels, logits, true),
  ),
  // What Keras 2's losses leave in a model, such as an autoencoder with `add_loss`.
  'keras.backend.binary_crossentropy': op(
    'target! output!',
    { fromLogits: false },
    (target: Value, output: Value, fromLogits: boolean) =>
      keras('BinaryCrossentropy', ...alike(target, output), fromLogits),
  ),
  'keras.backend.categorical_crossentropy': op(
    'target! output!',
    { fromLogits: false, axis: -1 },
    (target: Value, output: Value, fromLogits: boolean, axis: number) =>
      keras('CategoricalCrossentropy', ...alike(target, output), fromLogits, axis),
  ),
  'keras.backend.sparse_categorical_crossentropy': op(
    'target output',
    { fromLogits: false, axis: -1 },
    (...args: [Tensor, Tensor, boolean, number]) => keras('SparseCategoricalCrossentropy', ...args),
  ),
  'nn.conv1d': convolution('Conv', 'filters', 'stride'),
  'nn.conv2d': convolution('Conv', 'filters'),
  'nn.conv3d': convolution('Conv', 'filters'),
  'nn.convolution': convolution('Conv', 'filters'),
  'nn.depthwise_conv2d': convolution('DepthwiseConv', 'filter'),
  ...poolings('nn.max_pool', 'MaxPool'),
  ...poolings('nn.avg_pool', 'AveragePool'),
  'nn.depth_to_space': blocks('DepthToSpace'),
  'nn.space_to_depth': blocks('SpaceToDepth'),
  'image.resize': op('x', { size: undefined, method: 'bilinear', antialias: false }, resize),
  'image.convert_image_dtype': op('x', { dtype: undefined, saturate: false }, convertPixels),
  'image.flip_left_right': flip(-2),
  'image.flip_up_down': flip(-3),
  'image.transpose': op('x', {}, (x: Tensor) => keras('Swapaxes', x, -3, -2)),
  'image.rot90': op('x', { k: 1 }, (x: Tensor, k: number) =>
    keras('Rot90', x, k, [rankOf(x) - 3, rankOf(x) - 2]),
  ),
  'image.crop_to_bounding_box': boxed('CropImages'),
  'image.pad_to_bounding_box': boxed('PadImages'),
  'image.rgb_to_hsv': unary('RGBToHSV'),
  'image.hsv_to_rgb': unary('HSVToRGB'),
  'image.rgb_to_grayscale': op('x', {}, (x: Tensor) => {
    // TensorFlow rounds integers in a way of its own.
    if (!isFloat(x.dtype)) throw unsupported('dtype', x.dtype);
    return keras('RGBToGrayscale', x);
  }),
  'image.grayscale_to_rgb': op('x', {}, (x: Tensor) => keras('Concatenate', [x, x, x], -1)),
  'image.per_image_standardization': op('x', {}, (given: Tensor) => {
    const [x, axes] = [converted(given, 'float32'), [-3, -2, -1]];
    const least = keras('Rsqrt', keras('Sum', keras('OnesLike', x), axes, true));
    const deviation = keras('Maximum', keras('Std', x, axes, true), least);
    return keras('TrueDivide', keras('Subtract', x, keras('Mean', x, axes, true)), deviation);
  }),
  'image.extract_patches': op(
    'x',
    { sizes: undefined, rates: undefined, strides: undefined, padding: undefined },
    (x: Tensor, sizes: Sizes, rates: Sizes, strides: Sizes, padding: string) => {
      const [window, steps, gaps] = [sizes, strides, rates].map((each) => spatial(x, each, null));
      return keras('ExtractPatches', x, window, steps, gaps, padding.toLowerCase());
    },
  ),
};
