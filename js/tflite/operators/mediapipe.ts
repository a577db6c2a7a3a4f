// MediaPipe's custom operators: pooling that remembers its places, and crops that follow landmarks.

import { applyOp, runOp, type Operand } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { customNumber, customNumbers, structOfInts } from '../file/custom-options.js';
import { unsupported } from '../file/model-file.js';
import type { Call, Operators } from '../graph/call.js';
import { activationOf } from './activation.js';
import {
  cast,
  clamp,
  concat,
  gather,
  int32,
  op,
  paddingOf,
  reduce,
  shapeFrom,
  sizeAlong,
  upTo,
} from './nodes.js';
import { transposeConvWithBias } from './transposed-convolution.js';

function poolingOptions({ operator }: Call) {
  const [padding, across, down, width, height, activation] = structOfInts(
    operator.customOptions,
    6,
  );
  if (across !== width || down !== height) throw unsupported('A stride other than the window');
  return { padding: paddingOf(padding - 1), width, height, activation: activationOf(activation) };
}

/** Also gives the place of each maximum within its window, as a float just above a whole number. */
function maxPoolWithPlaces(call: Call): Tensor[] {
  const { padding, width, height, activation } = poolingOptions(call);
  const [x, ksize] = [call.tensor(0), [1, height, width, 1]];
  const [maxima, flat] = applyOp('MaxPoolWithArgmax', [x], { ksize, strides: ksize, padding });
  const pixel = op('FloorDiv', cast(flat, 'int32'), sizeAlong(x, 3));
  const within = (type: string, axis: number) => {
    const missing =
      padding === 'SAME' ? op('FloorMod', op('Neg', sizeAlong(x, axis)), ksize[axis]) : int32(0);
    const position = op('AddV2', op(type, pixel, sizeAlong(x, 2)), op('FloorDiv', missing, 2));
    return op('FloorMod', position, ksize[axis]);
  };
  const place = op('AddV2', op('Mul', within('FloorDiv', 1), width), within('FloorMod', 2));
  return [activation.apply(maxima), op('AddV2', cast(place, 'float32'), 0.1)];
}

function maxUnpool(call: Call): Tensor {
  const { width, height } = poolingOptions(call);
  const [x, places] = [call.tensor(0), cast(call.tensor(1), 'int32')];
  const spread = (each: Tensor) => op('ExpandDims', op('ExpandDims', each, 2), 4);
  const window = op('Reshape', upTo(height * width), [height, 1, width, 1]);
  const placed = op('SelectV2', op('Equal', spread(places), window), spread(x), 0);
  return op('Reshape', placed, op('Mul', op('Shape', x), [1, height, width, 1]));
}

/** Interpolates images at `points`, which are [batch, height, width, (x, y)]. Outside them is zero. */
function sample(images: Tensor, points: Tensor): Tensor {
  const [height, width, depth] = [1, 2, 3].map((axis) => sizeAlong(images, axis));
  const pixels = op('Reshape', images, shapeFrom(sizeAlong(images, 0), -1, depth));
  const coordinates = applyOp('Split', [3, points], { num_split: 2 });
  const [columns, rows] = [width, height].map((size, axis) => {
    const last = cast(op('Sub', size, 1), 'float32');
    return [0, 1].map((step) => {
      const near = op('AddV2', op('Floor', coordinates[axis]), step);
      const inside = clamp(near, 0, last);
      const weight = op('Sub', 1, op('Abs', op('Sub', near, coordinates[axis])));
      const index = clamp(cast(gather(inside, 0, 3), 'int32'), 0, op('Sub', size, 1));
      return { index, weight: op('SelectV2', op('Equal', near, inside), weight, 0) };
    });
  });
  const corners = rows.flatMap((row) =>
    columns.map((column) => {
      const index = op('AddV2', op('Mul', row.index, width), column.index);
      const values = runOp('GatherV2', [pixels, index, 1], { batch_dims: 1 });
      return op('Mul', values, op('Mul', row.weight, column.weight));
    }),
  );
  return corners.reduce((sum, each) => op('AddV2', sum, each));
}

function secondVersion({ operator }: Call): (key: string) => number {
  if (operator.version !== 2) throw unsupported(`Version ${operator.version} of this operator`);
  return (key) => customNumber(operator.customOptions, key);
}

const withTransposed = (rows: Operand, matrix: Tensor) =>
  runOp('MatMul', [rows, matrix], { transpose_b: true });

/** Rows of (x, y) after a 4 by 4 matrix. */
function transform(points: Tensor, matrix: Tensor): Tensor {
  const rows = op('Reshape', matrix, [4, 4]);
  const linear = withTransposed(points, op('Slice', rows, [0, 0], [2, 2]));
  return op('AddV2', linear, gather(gather(rows, 3, 1), [0, 1]));
}

/** The matrix from a crop's pixels to the image's. The crop is upright around some landmarks. */
function cropAroundLandmarks(call: Call): Tensor {
  const option = secondVersion(call);
  const points = op('Slice', op('Reshape', call.tensor(0), [-1, 3]), [0, 0], [-1, 2]);
  const [left, right] = ['left', 'right'].map((side) =>
    gather(points, option(`${side}_rotation_idx`)),
  );
  const [across, down] = applyOp('Unpack', [op('Sub', right, left)], { num: 2 });
  const angle = op('Sub', option('target_rotation_radians'), op('Atan2', down, across));
  const [cos, sin] = [op('Cos', angle), op('Sin', angle)];
  const rotation = op('Reshape', op('Pack', [cos, op('Neg', sin), sin, cos]), [2, 2]);
  const subset = gather(points, customNumbers(call.operator.customOptions, 'subset_idxs'));
  const [low, high] = ['Min', 'Max'].map((type) =>
    reduce(type, withTransposed(subset, rotation), 0, true),
  );
  const center = op('MatMul', op('Mul', op('AddV2', low, high), 0.5), rotation);
  const size = [option('output_width'), option('output_height')];
  const zoom = [option('scale_x') / size[0], option('scale_y') / size[1]];
  const linear = op(
    'Mul',
    op('Transpose', rotation, [1, 0]),
    op('Mul', op('Sub', high, low), zoom),
  );
  const shift = op('Sub', center, withTransposed([size.map((each) => each / 2)], linear));
  const top = concat([linear, [[0], [0]], op('Reshape', shift, [2, 1])], 1);
  return op('Reshape', concat([op('Reshape', top, [8]), [0, 0, 1, 0, 0, 0, 0, 1]], 0), [1, 4, 4]);
}

function transformImage(call: Call): Tensor {
  const option = secondVersion(call);
  const image = call.tensor(0);
  const [height, width] = [option('output_height'), option('output_width')];
  const pixel = upTo(height * width);
  const grid = runOp('Pack', [[op('FloorMod', pixel, width), op('FloorDiv', pixel, width)]], {
    axis: 1,
  });
  const centers = transform(op('AddV2', cast(grid, 'float32'), 0.5), call.tensor(1));
  const points = op('Reshape', op('Sub', centers, 0.5), [1, height, width, 2]);
  const last = cast(op('Sub', shapeFrom(sizeAlong(image, 2), sizeAlong(image, 1)), 1), 'float32');
  const isInside = reduce('All', op('Equal', points, clamp(points, 0, last)), 3, true);
  return op('SelectV2', isInside, sample(image, points), 0);
}

function transformLandmarks(call: Call): Tensor {
  secondVersion(call);
  const { tensor, dims } = call.inputOfRank(0, 3);
  const rows = op('Reshape', tensor, [-1, dims[2]]);
  const [points, depths] = applyOp('SplitV', [rows, [2, -1], 1], { num_split: 2 });
  return op('Reshape', concat([transform(points, call.tensor(1)), depths], 1), op('Shape', tensor));
}

export const MEDIAPIPE: Operators = {
  Convolution2DTransposeBias: transposeConvWithBias,
  MaxPoolingWithArgmax2D: maxPoolWithPlaces,
  MaxUnpooling2D: maxUnpool,
  Resampler: (call) => sample(call.tensor(0), call.tensor(1)),
  Landmarks2TransformMatrix: cropAroundLandmarks,
  TransformTensorBilinear: transformImage,
  TransformLandmarks: transformLandmarks,
};
