// Operators that move elements. A quantized tensor's levels are moved as they are.

import { invalidArgument } from '../../base/errors.js';
import { applyOp, runOp, type OpAttrs } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Fields } from '../file/flatbuffer.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { activationOf } from './activation.js';
import { requantize } from './levels.js';
import { cast, choose, clamp, concat, op, scalar } from './nodes.js';

/** TensorFlow's op of the same inputs. `fields` has its attributes' names. */
const same =
  (type: string, fields: Fields = {}): Lower =>
  (call) =>
    applyOp(type, call.tensors, call.options(fields) as OpAttrs);

const inOutputLevels = (call: Call) => call.inputs.map((x) => requantize(x, call.output()));

function reshape(call: Call): Tensor {
  const given = call.given[1];
  if (given?.dims.length === 1) return op('Reshape', call.tensor(0), given.tensor);
  const { shape } = call.options({ shape: 'i32[]' });
  // Early writers meant a scalar by [0].
  return op('Reshape', call.tensor(0), `${shape}` === '0' ? [] : shape);
}

function pad(call: Call): Tensor {
  const [x, paddings] = [call.tensor(0), call.tensor(1)];
  const zero = call.output().quantization?.zeroPoints[0];
  const filler = call.given[2] ? scalar(call.tensor(2)) : zero;
  return filler ? op('PadV2', x, paddings, filler) : op('Pad', x, paddings);
}

function stridedSlice(call: Call): Tensor {
  const { isEndAnOffset, ...masks } = call.options({
    begin_mask: 'i32',
    end_mask: 'i32',
    ellipsis_mask: 'i32',
    new_axis_mask: 'i32',
    shrink_axis_mask: 'i32',
    isEndAnOffset: 'bool',
  });
  const [x, begin, end, strides] = [0, 1, 2, 3].map((index) => call.tensor(index));
  const stop = isEndAnOffset ? op('AddV2', begin, end) : end;
  return runOp('StridedSlice', [x, begin, stop, strides], masks);
}

/** The start is moved so that the update fits. */
export function updateSlice(x: Tensor, update: Tensor, start: Tensor): Tensor {
  const size = op('Shape', update);
  const begin = cast(clamp(start, 0, cast(op('Sub', op('Shape', x), size), start.dtype)), 'int32');
  const end = op('AddV2', begin, size);
  return op('TensorStridedSliceUpdate', x, begin, end, op('OnesLike', size), update);
}

/** A vector of conditions picks whole rows. */
function select(call: Call): Tensor {
  const picksRows = call.input(0).dims.length === 1 && call.input(1).dims.length > 1;
  return op(picksRows ? 'Select' : 'SelectV2', ...call.tensors);
}

/** TensorFlow pads with 0, which need not be the level of zero. */
function spaceToBatch(call: Call): Tensor {
  const [x, block, paddings] = [0, 1, 2].map((index) => call.tensor(index));
  const zero = call.output().quantization?.zeroPoints[0];
  if (!zero) return op('SpaceToBatchND', x, block, paddings);
  const rest = call.input(0).dims.length - 1 - call.inputOfRank(2, 2).dims[0];
  const padded = op(
    'PadV2',
    x,
    op('Pad', paddings, [
      [1, rest],
      [0, 0],
    ]),
    zero,
  );
  return op('SpaceToBatchND', padded, block, op('ZerosLike', paddings));
}

function sparseToDense(call: Call): Tensor {
  const [indices, shape, values, fallback] = [0, 1, 2, 3].map((index) => call.tensor(index));
  const inputs = [indices, cast(shape, indices.dtype), values, scalar(fallback)];
  return runOp('SparseToDense', inputs, { validate_indices: false });
}

function densify(call: Call) {
  const { constant, dtype, dims } = call.input(0);
  if (constant && dtype === call.output().dtype && `${dims}` === `${call.output().dims}`)
    return constant;
  throw invalidArgument('Its input must be a constant like its output');
}

export const ARRAYS: Operators = {
  BATCH_TO_SPACE_ND: same('BatchToSpaceND'),
  BROADCAST_ARGS: same('BroadcastArgs'),
  BROADCAST_TO: same('BroadcastTo'),
  CONCATENATION(call) {
    const { axis, activation } = call.options({ axis: 'i32', activation: 'u8' });
    return activationOf(activation).apply(concat(inOutputLevels(call), axis));
  },
  DENSIFY: densify,
  DEPTH_TO_SPACE: same('DepthToSpace', { block_size: 'i32' }),
  DYNAMIC_UPDATE_SLICE: (call) => updateSlice(call.tensor(0), call.tensor(1), call.tensor(2)),
  EXPAND_DIMS: same('ExpandDims'),
  FILL: same('Fill'),
  MATRIX_DIAG: same('MatrixDiag'),
  MATRIX_SET_DIAG: same('MatrixSetDiag'),
  MIRROR_PAD(call) {
    const mode = choose(['REFLECT', 'SYMMETRIC'], call.options({ mode: 'u8' }).mode, 'mode');
    return runOp('MirrorPad', call.tensors, { mode });
  },
  ONE_HOT(call) {
    const settings = [1, 2, 3].map((index) => scalar(call.tensor(index)));
    return runOp('OneHot', [call.tensor(0), ...settings], call.options({ axis: 'i32' }));
  },
  PACK: (call) => runOp('Pack', [inOutputLevels(call)], call.options({ N: 'unused', axis: 'i32' })),
  PAD: pad,
  PADV2: pad,
  RANGE: (call) => op('Range', ...call.tensors.map(scalar)),
  RANK: same('Rank'),
  RESHAPE: reshape,
  REVERSE_SEQUENCE: same('ReverseSequence', { seq_dim: 'i32', batch_dim: 'i32' }),
  REVERSE_V2: (call) => op('ReverseV2', call.tensor(0), op('Reshape', call.tensor(1), [-1])),
  SCATTER_ND: same('ScatterNd'),
  SELECT: select,
  SELECT_V2: same('SelectV2'),
  SHAPE: (call) => runOp('Shape', call.tensors, { out_type: call.output().dtype }),
  SLICE: same('Slice'),
  SPACE_TO_BATCH_ND: spaceToBatch,
  SPACE_TO_DEPTH: same('SpaceToDepth', { block_size: 'i32' }),
  SPARSE_TO_DENSE: sparseToDense,
  SPLIT: (call) =>
    applyOp('Split', [scalar(call.tensor(0)), call.tensor(1)], {
      num_split: call.operator.outputs.length,
    }),
  SPLIT_V: (call) =>
    applyOp('SplitV', [call.tensor(0), call.tensor(1), scalar(call.tensor(2))], {
      num_split: call.operator.outputs.length,
    }),
  SQUEEZE: same('Squeeze', { squeeze_dims: 'i32[]' }),
  STRIDED_SLICE: stridedSlice,
  TILE: same('Tile'),
  TRANSPOSE(call) {
    const { numbers, tensor } = call.input(1);
    const order = numbers?.map((axis) => (axis < 0 ? axis + numbers.length : axis));
    return op('Transpose', call.tensor(0), order ?? tensor);
  },
  UNIQUE: (call) => applyOp('Unique', call.tensors, { out_idx: call.output(1).dtype }),
  UNPACK(call) {
    const { axis } = call.options({ count: 'unused', axis: 'i32' });
    return applyOp('Unpack', call.tensors, { axis, num: call.operator.outputs.length });
  },
  WHERE: same('Where'),
  ZEROS_LIKE: same('ZerosLike'),
};
