// Non-maximum suppression, alone and as the last step of an SSD.

import { invalidArgument } from '../../base/errors.js';
import { constant } from '../../ops/creation.js';
import { whileLoop } from '../../trace/control-flow.js';
import { applyOp, runOp, type Operand } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { customNumber } from '../file/custom-options.js';
import type { Call } from '../graph/call.js';
import { real } from './levels.js';
import {
  cast,
  concat,
  gather,
  int32,
  op,
  reduce,
  scalar,
  shapeFrom,
  sizeAlong,
  upTo,
} from './nodes.js';

/** Where TFLite's threshold includes its own value, and TensorFlow's does not. */
const justBelow = (x: Operand, least = -Infinity) =>
  runOp('NextAfter', [x, least], { T: 'float32' });

const halves = (x: Tensor) => applyOp('Split', [1, x], { num_split: 2 });

/** The indices, with zeros up to `limit`, and how many were chosen. */
const suppress = (...inputs: [Tensor, Tensor, Operand, Operand, Operand]) =>
  applyOp('NonMaxSuppressionV4', inputs, { pad_to_max_output_size: true });

const settingsOf = (call: Call) => [2, 3, 4].map((index) => scalar(call.tensor(index)));

export function hardSuppression(call: Call): Tensor[] {
  const [limit, overlap, leastScore] = settingsOf(call);
  return suppress(call.tensor(0), call.tensor(1), limit, justBelow(overlap, 0), leastScore);
}

/** Gives a function from a box's index to its intersection over union with every box. */
function overlapsAmong(boxes: Tensor): (index: Tensor) => Tensor {
  const corners = halves(boxes);
  const [low, high] = ['Minimum', 'Maximum'].map((type) => op(type, ...corners));
  const area = (from: Tensor, to: Tensor) => reduce('Prod', op('Relu', op('Sub', to, from)), 1);
  const areas = area(low, high);
  return (index) => {
    const from = op('Maximum', low, gather(low, index));
    const shared = area(from, op('Minimum', high, gather(high, index)));
    return op('DivNoNan', shared, op('Sub', op('AddV2', areas, gather(areas, index)), shared));
  };
}

/** Unlike TensorFlow's, it drops a box that overlaps too much even while it softens the others. */
export function softSuppression(call: Call): Tensor[] {
  const [boxes, scores] = [call.tensor(0), call.tensor(1)];
  const [limit, overlap, leastScore] = settingsOf(call);
  const decay = op('DivNoNan', -0.5, scalar(call.tensor(5)));
  const overlapsWith = overlapsAmong(boxes);
  const everyBox = upTo(op('Size', scores));
  const hasMore = (...[count, left]: Tensor[]) =>
    op('LogicalAnd', op('Less', count, limit), op('Greater', reduce('Max', left, 0), leastScore));
  const takeBest = (...[count, left, indices, kept]: Tensor[]) => {
    const best = runOp('ArgMax', [left, 0], { output_type: 'int32' });
    const shared = overlapsWith(best);
    const isSpent = op('LogicalOr', op('Equal', everyBox, best), op('LessEqual', left, leastScore));
    const isDropped = op('LogicalOr', isSpent, op('GreaterEqual', shared, overlap));
    const softened = op('Mul', left, op('Exp', op('Mul', op('Square', shared), decay)));
    const put = (list: Tensor, item: Tensor) =>
      op('TensorScatterUpdate', list, op('Reshape', count, [1, 1]), op('Reshape', item, [1]));
    const next = op('SelectV2', isDropped, -Infinity, softened);
    return [op('AddV2', count, 1), next, put(indices, best), put(kept, gather(left, best))];
  };
  const empty = ['int32', 'float32'].map((T) => runOp('Fill', [shapeFrom(limit), 0], { T }));
  const [count, , indices, kept] = whileLoop(hasMore, takeBest, [
    op('ZerosLike', limit),
    scores,
    ...empty,
  ]);
  return [indices, kept, count];
}

type Option = (key: string, fallback?: number) => number;

/** The corners, from offsets and log sizes relative to anchors of (y, x, height, width). */
function decodeBoxes(encoded: Tensor, anchors: Tensor, option: Option): Tensor {
  const scales = ['y_scale', 'x_scale', 'h_scale', 'w_scale'].map((key) => option(key));
  const own = op('Slice', runOp('Squeeze', [encoded], { squeeze_dims: [0] }), [0, 0], [-1, 4]);
  const [offsets, logSizes] = halves(op('RealDiv', own, scales));
  const [centers, sizes] = halves(anchors);
  const center = op('AddV2', op('Mul', offsets, sizes), centers);
  const reach = op('Mul', op('Mul', op('Exp', logSizes), 0.5), sizes);
  return concat([op('Sub', center, reach), op('AddV2', center, reach)], 1);
}

/** Boxes, classes and scores with a row for each detection, and the count. */
type Detections = [Tensor, Tensor, Tensor, Tensor];

/** Each box competes with its best score, and then brings its best classes. */
function byBestClass(
  boxes: Tensor,
  scores: Tensor,
  perBox: number,
  settings: Operand[],
): Detections {
  const [limit, overlap, leastScore] = settings;
  const [chosen, count] = suppress(boxes, reduce('Max', scores, 1), limit, overlap, leastScore);
  const taken = op('Slice', chosen, [0], shapeFrom(count));
  const [best, classes] = applyOp('TopKV2', [gather(scores, taken), perBox]);
  const repeated = op('Reshape', op('Tile', gather(boxes, taken), [1, perBox]), [-1, 4]);
  return [repeated, op('Reshape', classes, [-1]), op('Reshape', best, [-1]), count];
}

/** Each class is suppressed alone. Of equal scores, which levels often give, the earlier class wins. */
function byEachClass(
  boxes: Tensor,
  scores: Tensor,
  perClass: number,
  settings: Operand[],
): Detections {
  const [limit, overlap, leastScore] = settings;
  const byClass = op('Transpose', scores, [1, 0]);
  const merge = (...[index, ...kept]: Tensor[]) => {
    const own = gather(byClass, index);
    const chosen = op('NonMaxSuppressionV3', boxes, own, perClass, overlap, leastScore);
    const added = [chosen, op('Fill', op('Shape', chosen), index), gather(own, chosen)];
    const all = kept.map((each, place) => concat([each, added[place]], 0));
    const [, order] = applyOp('TopKV2', [all[2], op('Minimum', op('Size', all[2]), limit)]);
    return [op('AddV2', index, 1), ...all.map((each) => gather(each, order))];
  };
  const none = (['int32', 'int32', 'float32'] as const).map((dtype) => constant([], { dtype }));
  const [, indices, classes, best] = whileLoop(
    (...[index]) => op('Less', index, sizeAlong(scores, 1)),
    merge,
    [int32(0), ...none],
    { shapeInvariants: [[], [null], [null], [null]] },
  );
  return [gather(boxes, indices), classes, best, op('Size', best)];
}

export function detectionPostProcess(call: Call): Tensor[] {
  const option: Option = (key, fallback) =>
    customNumber(call.operator.customOptions, key, fallback);
  const boxes = decodeBoxes(real(call.inputOfRank(0, 3)), real(call.inputOfRank(2, 2)), option);
  const predictions = call.inputOfRank(1, 3);
  const numClasses = option('num_classes');
  const background = predictions.dims[2] - numClasses;
  if (background !== 0 && background !== 1)
    throw invalidArgument(
      `It has ${numClasses} classes, but ${predictions.dims[2]} scores for a box`,
    );
  const scores = op('Slice', gather(real(predictions), 0), [0, background], [-1, -1]);
  const [limit, perBox] = [option('max_detections'), option('max_classes_per_detection')];
  const settings = [limit, option('nms_iou_threshold'), justBelow(option('nms_score_threshold'))];
  const [kept, classes, best, count] = option('use_regular_nms', 0)
    ? byEachClass(boxes, scores, option('detections_per_class', 100), settings)
    : byBestClass(boxes, scores, Math.min(perBox, numClasses), settings);
  const padded = (rows: Tensor, ...width: number[]) => {
    const flat = op('Reshape', cast(rows, 'float32'), [-1]);
    const missing = op('Sub', limit * perBox * (width[0] ?? 1), op('Size', flat));
    const whole = concat([flat, runOp('Fill', [shapeFrom(missing), 0], { T: 'float32' })], 0);
    return op('Reshape', whole, [1, limit * perBox, ...width]);
  };
  return [
    padded(kept, 4),
    padded(classes),
    padded(best),
    op('Reshape', cast(count, 'float32'), [1]),
  ];
}
