// Valid calls that no fixture has, and that the mutator is unlikely to come upon.
import * as tl from 'tensorloom';

const ops = tl.rawOps;
const ones = (...shape) => tl.ones(shape);
const element = { element_dtype: 'float32', element_shape: [2] };
const list = () => ops.TensorListFromTensor({ tensor: ones(3, 2), ...element });
const window = { strides: [1, 1, 1, 1], padding: 'SAME' };
const pool = { ksize: [1, 2, 2, 1], ...window };
const image = () => ones(1, 3, 4, 2);
const pooled = (make) => ({ orig_input: make(), orig_output: make(), grad: make() });
const normalized = () => ({
  y_backprop: image(),
  x: image(),
  scale: ones(2),
  reserve_space_1: ones(2),
  reserve_space_2: ones(2),
});
const int64 = (values) => tl.tensor(values, { dtype: 'int64' });
const recurrent = (size) => ({
  input: ones(3, 2, 1),
  input_h: ones(2, 2, 1),
  input_c: ones(2, 2, 1),
  params: ones(size),
});
const oneUnit = { num_layers: 1, num_units: 1, input_size: 2, rnn_mode: 'rnn_tanh' };
const int8 = (...shape) => tl.ones(shape, { dtype: 'int8' });
const bias = (size) => tl.ones([size], { dtype: 'int32' });
const output = { output_scale: 0.5, output_zero_point: -3 };
const levels = { input_scale: 0.25, input_zero_point: 5, ...output };
const product = { weight_scales: [0.125], ...levels };
const dynamic = () => ({ weight_scales: ones(5), bias: ones(5) });
// Not a simple fraction, which Winograd's algorithm leaves to the direct form.
const tenths = (...shape) => tl.fill(shape, 0.1);

/** Applies `use` to the first arguments of a tensor array that holds two elements. */
const withArray = (use) => () => {
  const { handle, flow } = ops.TensorArrayV3({ size: 2, dtype: 'float32', dynamic_size: true });
  const value = ones(2, 3);
  use({
    handle,
    flow_in: ops.TensorArrayScatterV3({ handle, indices: [1, 0], value, flow_in: flow }),
  });
};

// prettier-ignore
export const PROGRAMS = [
  () => ops.CudnnRNN({ ...recurrent(32), direction: 'bidirectional' }),
  () => ops.CudnnRNNV2({ ...recurrent(24), rnn_mode: 'gru' }),
  () => ops.CudnnRNNV3({ ...recurrent(8), sequence_lengths: [3, 1], rnn_mode: 'rnn_relu' }),
  () => ops.CudnnRNNCanonicalToParams({ ...oneUnit, weights: [ones(2), ones(1)], biases: [ones(1), ones(1)] }),
  () => ops.CudnnRNNParamsToCanonical({ ...oneUnit, params: ones(5), num_params: 2 }),
  () => ops.XlaDynamicUpdateSlice({ input: ones(3, 2), update: ones(1, 2), indices: [1, 0] }),
  () => ops._FoldScales({ weights: ones(3, 2), operands: [ones(2), ones(1)], ops: ['Sub', 'Mul'], first_axis: 1 }),
  () => ops._HardSwish({ features: image(), before: 0.17, after: 1 }),
  () => ops._PreluByAbs({ features: image(), slopes: ones(2), factor: 0.5 }),
  () => ops._Quantize({ input: image(), T: 'int8', scale: 0.25, zero_point: 5 }),
  () => ops._Dequantize({ input: int8(3, 2), scales: [0.25, 0.5], zero_points: [1, 2] }),
  () => ops._Int8Lookup({ input: int8(3, 7), table: int8(256) }),
  () => ops._Int8MatMul({ input: int8(3, 7), weights: int8(5, 7), bias: bias(5), ...product }),
  () => ops._Int8Conv2D({ input: int8(1, 3, 4, 2), weights: int8(5, 2, 3, 2), bias: bias(5), ...product, ...window }),
  () => ops._Int8Conv2D({ input: int8(1, 3, 4, 17), weights: int8(1, 3, 2, 17), bias: bias(17), depthwise: true, ...product, ...window }),
  () => ops._Int8Binary({ x: int8(3, 7), y: int8(7), operation: 'Add', x_scale: 1, x_zero_point: 0, y_scale: 2, y_zero_point: 1, ...output }),
  () => ops._Int8Pool({ input: int8(1, 3, 4, 2), operation: 'Avg', ...pool, ...levels }),
  () => ops._DynamicRangeMatMul({ input: ones(3, 7), weights: int8(5, 7), ...dynamic() }),
  () => ops._DynamicRangeConv2D({ input: image(), weights: int8(5, 2, 3, 2), ...dynamic(), ...window }),
  () => ops.Conv2D({ input: ones(1, 11, 13, 32), filter: tenths(3, 3, 32, 24), ...window }),
  () => ops.Conv2DBackpropInput({ input_sizes: [2, 11, 13, 32], filter: tenths(3, 3, 32, 24), out_backprop: ones(2, 11, 13, 24), ...window }),
  () => ops.TensorListStack({ input_handle: list(), ...element }),
  () => ops.TensorListGetItem({ input_handle: list(), index: 1, ...element }),
  () => ops.TensorListGather({ input_handle: list(), indices: [2, 0], ...element }),
  () => ops.TensorListConcatV2({ input_handle: list(), leading_dims: [], ...element }),
  () => ops.TensorListSetItem({ input_handle: list(), index: 1, item: ones(2) }),
  () => ops.TensorListPopBack({ input_handle: ops.TensorListResize({ input_handle: list(), size: 5 }), ...element }),
  () => ops.TensorListScatterIntoExistingList({ input_handle: list(), tensor: ones(1, 2), indices: [4] }),
  () => ops.TensorListScatterV2({ tensor: ones(1, 2), indices: [1], num_elements: 3, ...element }),
  () => ops.TensorListSplit({ tensor: ones(4), lengths: [2, 2], ...element }),
  withArray((array) => ops.TensorArrayReadV3({ ...array, index: 1, dtype: 'float32' })),
  withArray((array) => ops.TensorArrayWriteV3({ ...array, index: 3, value: ones(3) })),
  withArray((array) => ops.TensorArrayGatherV3({ ...array, indices: [0], dtype: 'float32' })),
  withArray((array) => ops.TensorArrayConcatV3({ ...array, dtype: 'float32' })),
  withArray((array) => ops.TensorArraySplitV3({ ...array, value: ones(3), lengths: [1, 2] })),
  () => ops._FusedMatMul({ a: ones(2, 3), b: ones(3, 4), args: [ones(4)], fused_ops: ['BiasAdd', 'Relu'] }),
  () => ops._FusedConv2D({ input: ones(1, 3, 4, 2), filter: ones(2, 2, 2, 5), args: [ones(5)], host_args: [], num_args: 1, fused_ops: ['BiasAdd'], ...window }),
  () => ops.FusedDepthwiseConv2dNative({ input: ones(1, 3, 4, 2), filter: ones(2, 2, 2, 3), args: [ones(6)], fused_ops: ['BiasAdd'], ...window }),
  () => ops.LogUniformCandidateSampler({ true_classes: [[1], [2]], num_true: 1, num_sampled: 3, unique: true, range_max: 9 }),
  () => ops.FixedUnigramCandidateSampler({ true_classes: [[1]], num_true: 1, num_sampled: 2, unique: true, range_max: 3, unigrams: [1, 2, 3] }),
  () => ops.DecodeWav({ contents: ops.EncodeWav({ audio: ones(4, 2), sample_rate: 8000 }) }),
  () => ops.PadV2({ input: ones(2, 3), paddings: [[1, 0], [0, 2]], constant_values: 7 }),
  () => ops.MaxPoolV2({ input: image(), ...pool }),
  () => ops.MaxPoolGradV2({ ...pooled(image), ...pool }),
  () => ops.MaxPoolGradGrad({ ...pooled(image), ...pool }),
  () => ops.MaxPoolGradGradV2({ ...pooled(image), ...pool }),
  () => ops.MaxPool3DGradGrad({ ...pooled(() => ones(1, 2, 3, 2, 2)), ksize: [1, 2, 2, 2, 1], strides: [1, 1, 1, 1, 1], padding: 'SAME' }),
  () => ops.FusedBatchNormGrad(normalized()),
  () => ops.FusedBatchNormGradV2(normalized()),
  () => ops._FusedDepthwiseConv2dNative({ input: image(), filter: ones(3, 3, 2, 1), args: [ones(2)], fused_ops: ['BiasAdd'], ...window }),
  () => ops.ImageProjectiveTransformV2({ images: image(), transforms: [[1, 0, 0.5, 0, 1, 0, 0, 0]], output_shape: [2, 3], interpolation: 'BILINEAR' }),
  () => ops.ScaleAndTranslate({ images: image(), size: [4, 2], scale: [1.5, 0.5], translation: [0, 1] }),
  () => ops.NonMaxSuppressionV2({ boxes: [[0, 0, 1, 1], [0, 0, 1, 2]], scores: [0.5, 0.75], max_output_size: 2, iou_threshold: 0.25 }),
  () => ops.SparseAddGrad({ backprop_val_grad: ones(2), a_indices: int64([[0, 1]]), b_indices: int64([[1, 0]]), sum_indices: int64([[0, 1], [1, 0]]) }),
  () => ops.Fingerprint({ data: ones(2, 3), method: 'farmhash64' }),
  () => ops.UnicodeScript({ input: [65, 0x3b1, 0x4e2d] }),
  () => ops.ParseTensor({ serialized: ops.SerializeTensor({ tensor: ones(2, 3) }), out_type: 'float32' }),
  () => ops.ParseSingleExample({ serialized: '', dense_defaults: [ones(2)], num_sparse: 1, sparse_keys: ['s'], sparse_types: ['int64'], dense_keys: ['d'], dense_shapes: [[2]] }),
  () => ops.RaggedCross({ ragged_values: [int64([1, 2, 3])], ragged_row_splits: [int64([0, 1, 3])], sparse_indices: [], sparse_values: [], sparse_shape: [], dense_inputs: [int64([[4], [5]])], input_order: 'RD', hashed_output: true, num_buckets: 9, hash_key: 1, out_values_type: 'int64', out_row_splits_type: 'int64' }),
];
