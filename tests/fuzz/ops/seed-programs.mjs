// Valid calls that no fixture has, and that the mutator is unlikely to come upon.
import * as tl from 'tensorloom';

const ops = tl.rawOps;
const ones = (...shape) => tl.ones(shape);
const element = { element_dtype: 'float32', element_shape: [2] };
const list = () => ops.TensorListFromTensor({ tensor: ones(3, 2), ...element });
const window = { strides: [1, 1, 1, 1], padding: 'SAME' };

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
];
