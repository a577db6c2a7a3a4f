// Operators that reduce, normalize or sort along axes.

import { applyOp, runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { activationOf } from './activation.js';
import { areBytes, levelAttrs, onReals, quantize, real } from './levels.js';
import { cast, op, reduce, scalar } from './nodes.js';

/** Unlike TensorFlow, TFLite lets an axis be named twice. */
function constantAxes(call: Call): number[] | undefined {
  const rank = call.tensor(0).rank ?? 0;
  const axes = call
    .input(1)
    .numbers?.map((axis) => (axis < 0 && axis >= -rank ? axis + rank : axis));
  return axes && [...new Set(axes)].sort((a, b) => a - b);
}

const keepsDims = (call: Call) => call.options({ keepDims: 'bool' }).keepDims;

const reduced = (type: string, x: Tensor, call: Call) =>
  reduce(type, x, constantAxes(call) ?? call.tensor(1), keepsDims(call));

const ofReals =
  (type: string): Lower =>
  (call) =>
    quantize(reduced(type, real(call.input(0)), call), call.output());

const ofLevels =
  (type: string): Lower =>
  (call) =>
    reduced(type, call.tensor(0), call);

function mean(call: Call) {
  const [{ declared, tensor }, output] = [call.input(0), call.output()];
  const isOfImages = tensor.rank === 4 && `${constantAxes(call)}` === '1,2';
  if (!isOfImages || !areBytes(declared, output)) return ofReals('Mean')(call);
  const levels = { ...levelAttrs('input', declared), ...levelAttrs('output', output) };
  const pooled = runOp('_Int8Pool', [tensor], { operation: 'Avg', ...levels });
  return keepsDims(call) ? pooled : runOp('Squeeze', [pooled], { squeeze_dims: [1, 2] });
}

const position =
  (type: string): Lower =>
  (call) =>
    runOp(type, [call.tensor(0), scalar(call.tensor(1))], { output_type: call.output().dtype });

const bySegment =
  (type: string): Lower =>
  (call) =>
    op(type, call.tensor(0), call.tensor(1), scalar(call.tensor(2)));

const LEAST_NORM = 1e-6;

export const REDUCTIONS: Operators = {
  MEAN: mean,
  SUM: ofReals('Sum'),
  REDUCE_PROD: ofReals('Prod'),
  REDUCE_MAX: ofLevels('Max'),
  REDUCE_MIN: ofLevels('Min'),
  REDUCE_ALL: ofLevels('All'),
  REDUCE_ANY: ofLevels('Any'),
  ARG_MAX: position('ArgMax'),
  ARG_MIN: position('ArgMin'),
  CUMSUM: onReals((call, x) =>
    runOp(
      'Cumsum',
      [x, scalar(call.tensor(1))],
      call.options({ exclusive: 'bool', reverse: 'bool' }),
    ),
  ),
  SEGMENT_SUM: (call) => op('SegmentSum', ...call.tensors),
  UNSORTED_SEGMENT_MAX: bySegment('UnsortedSegmentMax'),
  UNSORTED_SEGMENT_MIN: bySegment('UnsortedSegmentMin'),
  UNSORTED_SEGMENT_PROD: bySegment('UnsortedSegmentProd'),
  UNSORTED_SEGMENT_SUM: bySegment('UnsortedSegmentSum'),
  TOPK_V2(call) {
    const count = cast(scalar(call.tensor(1)), 'int32');
    const [values, indices] = applyOp('TopKV2', [call.tensor(0), count]);
    return [values, cast(indices, call.output(1).dtype)];
  },
  SOFTMAX: onReals((call, x) => {
    const { beta } = call.options({ beta: 'f32' });
    return op('Softmax', beta === 1 ? x : op('Mul', x, beta));
  }),
  LOG_SOFTMAX: onReals((_, x) => op('LogSoftmax', x)),
  L2_NORMALIZATION: onReals((call, x) => {
    const norm = op('Sqrt', reduce('Sum', op('Square', x), -1, true));
    const { activation } = call.options({ activation: 'u8' });
    return activationOf(activation).apply(op('RealDiv', x, op('Maximum', norm, LEAST_NORM)));
  }),
  LOCAL_RESPONSE_NORMALIZATION: onReals((call, x) =>
    runOp(
      'LRN',
      [x],
      call.options({ depth_radius: 'i32', bias: 'f32', alpha: 'f32', beta: 'f32' }),
    ),
  ),
};
