// The StableHLO operators that converters from JAX and PyTorch leave in, and the interpreter runs.

import { invalidArgument } from '../../base/errors.js';
import { countElements } from '../../base/shape.js';
import { applyOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { unsupported } from '../file/model-file.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { cast, choose, clamp, concat, gather, op, reduce, scalar, upTo } from './nodes.js';

function knownDims({ shape }: Tensor): number[] {
  if (shape?.every((size) => size !== null)) return shape;
  throw unsupported('A size that is free');
}

function settingsAt(call: Call, index: number): number[] {
  const { numbers } = call.input(index);
  if (numbers) return numbers;
  throw unsupported(`An input ${index} that is not a constant`);
}

/** Spreads the elements of each axis that far apart. */
function dilate(x: Tensor, dilations: number[], filler: Tensor): Tensor {
  return knownDims(x).reduce((before, size, axis) => {
    const dilation = dilations[axis] ?? 1;
    if (dilation === 1 || size === 0) return before;
    const dims = knownDims(before);
    const along = (length: number) => dims.map((other, at) => (at === axis ? length : other));
    const gaps = [0, ...dims].map((_, at) => [0, at === axis + 1 ? dilation - 1 : 0]);
    const spread = op('PadV2', op('ExpandDims', before, axis + 1), gaps, filler);
    const merged = op('Reshape', spread, along(size * dilation));
    return op(
      'Slice',
      merged,
      dims.map(() => 0),
      along((size - 1) * dilation + 1),
    );
  }, x);
}

/** A negative amount crops. */
function padEdges(x: Tensor, low: number[], high: number[], filler: Tensor): Tensor {
  const dims = knownDims(x);
  if (dims.length === 0) return x;
  const edges = dims.map((_, axis) => [low[axis] ?? 0, high[axis] ?? 0]);
  const padded = op(
    'PadV2',
    x,
    edges.map((pair) => pair.map((n) => Math.max(n, 0))),
    filler,
  );
  const sizes = dims.map((size, axis) => size + edges[axis][0] + edges[axis][1]);
  return op(
    'Slice',
    padded,
    edges.map(([before]) => Math.max(-before, 0)),
    sizes,
  );
}

/** For two tensors, along an axis, and into places. */
type Combiner = readonly [pair: string, reduction: string, scatter?: string];

const COMBINERS: Record<string, Combiner> = {
  ADD: ['AddV2', 'Sum', 'TensorScatterAdd'],
  MUL: ['Mul', 'Prod'],
  MINIMUM: ['Minimum', 'Min', 'TensorScatterMin'],
  MAXIMUM: ['Maximum', 'Max', 'TensorScatterMax'],
  LOGICAL_AND: ['LogicalAnd', 'All'],
  LOGICAL_OR: ['LogicalOr', 'Any'],
};

/** What a subgraph of one operator does. Without any, it keeps its second input. */
function combinerIn({ program }: Call, index: number): Combiner | undefined {
  const names = program.subgraph(index).operators.map(({ name }) => name);
  const name = `${names}`.replace(/^STABLEHLO_/, '').replace('MULTIPLY', 'MUL');
  if (names.length === 0 || Object.hasOwn(COMBINERS, name)) return COMBINERS[name];
  throw unsupported(`Combining elements by ${names.join(', ')}`);
}

function reduceWindows(
  x: Tensor,
  first: Tensor,
  combiner: Combiner | undefined,
  window: number[][],
) {
  if (!combiner) throw invalidArgument('It does not say how to combine elements');
  const reduced = knownDims(x).reduce((before, size, axis) => {
    const [length, stride, dilation] = window.map((list) => list[axis] ?? 1);
    if (length === 1 && stride === 1) return before;
    const count = Math.max(Math.floor((size - (length - 1) * dilation - 1) / stride) + 1, 0);
    const starts = op('ExpandDims', op('Mul', upTo(count), stride), 1);
    const places = op('AddV2', starts, op('Mul', upTo(length), dilation));
    return reduce(combiner[1], gather(before, places, axis), axis + 1);
  }, x);
  return op(combiner[0], reduced, first);
}

function paddedReduceWindow(call: Call): Tensor {
  const { sizes, strides, spread, dilations, padding, body } = call.options({
    sizes: 'i64[]',
    strides: 'i64[]',
    spread: 'i64[]',
    dilations: 'i64[]',
    padding: 'i64[]',
    body: 'i32',
  });
  const first = scalar(call.tensor(1));
  const [low, high] = [0, 1].map((side) => padding.filter((_, index) => index % 2 === side));
  const padded = padEdges(dilate(call.tensor(0), spread, first), low, high, first);
  return reduceWindows(padded, first, combinerIn(call, body), [sizes, strides, dilations]);
}

const WINDOWS = {
  windowAxes: 'i64[]',
  flatAxes: 'i64[]',
  startAxes: 'i64[]',
  vectorAxis: 'i64',
} as const;

interface Windows {
  /** The axes of the result, or of the updates, that run within a window. */
  windowAxes: number[];
  /** The operand's axes that have none of those. */
  flatAxes: number[];
  /** The operand's axis for each number of an index. */
  startAxes: number[];
  vectorAxis: number;
}

/** For each axis of the operand, where each element of each window lies. They broadcast together. */
function coordinatesOf(
  dims: number[],
  indices: Tensor,
  windows: Windows,
  sizes: number[],
  isClamped: boolean,
) {
  const { windowAxes, flatAxes, startAxes, vectorAxis } = windows;
  const hasVectors = vectorAxis < knownDims(indices).length;
  const starts = hasVectors
    ? applyOp('Unpack', [indices], { axis: vectorAxis, num: startAxes.length })
    : [indices];
  const batch = knownDims(indices).filter((_, axis) => axis !== vectorAxis);
  const axes = [...Array(batch.length + windowAxes.length).keys()];
  const batchShape = axes.map((axis) => (windowAxes.includes(axis) ? 1 : (batch.shift() ?? 1)));
  const kept = [...dims.keys()].filter((axis) => !flatAxes.includes(axis));
  const coordinates = dims.map((size, axis) => {
    const own = windowAxes[kept.indexOf(axis)];
    const length = own === undefined ? 1 : sizes[kept.indexOf(axis)];
    if (isClamped && length > size) throw invalidArgument(`It takes ${length} of ${size} elements`);
    const offsets = op(
      'Reshape',
      upTo(length),
      axes.map((each) => (each === own ? length : 1)),
    );
    const start = starts[startAxes.indexOf(axis)];
    if (!start) return offsets;
    const bounded = isClamped ? clamp(start, 0, size - length) : clamp(start, -length, size);
    return op('AddV2', op('Reshape', cast(bounded, 'int32'), batchShape), offsets);
  });
  const flat = coordinates.reduce((sum, each, axis) =>
    op('AddV2', op('Mul', sum, dims[axis]), each),
  );
  return { coordinates, flat };
}

function gatherWindows(call: Call): Tensor {
  const options = call.options({ ...WINDOWS, sizes: 'i64[]' });
  const x = op('Reshape', call.tensor(0), [-1]);
  const sizes = options.sizes.filter((_, axis) => !options.flatAxes.includes(axis));
  return gather(x, coordinatesOf(operandDims(call), call.tensor(1), options, sizes, true).flat);
}

function operandDims(call: Call): number[] {
  const dims = knownDims(call.tensor(0));
  if (dims.length > 0) return dims;
  throw unsupported('Indexing a scalar');
}

/** An update that falls outside goes to an extra element, which is dropped. */
function scatterWindows(call: Call): Tensor {
  const options = call.options({ isSorted: 'unused', ...WINDOWS, isUnique: 'unused', body: 'i32' });
  const [dims, updates] = [operandDims(call), call.tensor(2)];
  const sizes = options.windowAxes.map((axis) => knownDims(updates)[axis]);
  const { coordinates, flat } = coordinatesOf(dims, call.tensor(1), options, sizes, false);
  const isInside = coordinates
    .map((each, axis) => op('Equal', each, clamp(each, 0, dims[axis] - 1)))
    .reduce((all, each) => op('LogicalAnd', all, each));
  const size = countElements(dims);
  const places = op('BroadcastTo', op('SelectV2', isInside, flat, size), knownDims(updates));
  const x = op('Reshape', call.tensor(0), [-1]);
  const extended = concat([x, op('Slice', x, [0], [1])], 0);
  const [pair, reduction, scatter] = combinerIn(call, options.body) ?? [
    '',
    '',
    'TensorScatterUpdate',
  ];
  const updated = scatter
    ? op(scatter, extended, op('Reshape', places, [-1, 1]), op('Reshape', updates, [-1]))
    : op(pair, extended, op(`UnsortedSegment${reduction}`, updates, places, size + 1));
  return op('Reshape', op('Slice', updated, [0], [size]), dims);
}

const binary =
  (type: string, ofBools = type): Lower =>
  (call) =>
    op(call.input(0).dtype === 'bool' ? ofBools : type, ...call.tensors);

export const STABLEHLO: Operators = {
  STABLEHLO_ADD: binary('AddV2', 'LogicalOr'),
  STABLEHLO_MULTIPLY: binary('Mul', 'LogicalAnd'),
  STABLEHLO_MAXIMUM: binary('Maximum', 'LogicalOr'),
  STABLEHLO_MINIMUM: binary('Minimum', 'LogicalAnd'),
  STABLEHLO_AND: binary('BitwiseAnd', 'LogicalAnd'),
  STABLEHLO_GATHER: gatherWindows,
  STABLEHLO_SCATTER: scatterWindows,
  STABLEHLO_REDUCE_WINDOW: paddedReduceWindow,
  STABLEHLO_PAD(call) {
    const { low, high, gaps } = call.options({ low: 'i64[]', high: 'i64[]', gaps: 'i64[]' });
    const filler = scalar(call.tensor(1));
    return padEdges(
      dilate(
        call.tensor(0),
        gaps.map((gap) => gap + 1),
        filler,
      ),
      low,
      high,
      filler,
    );
  },
  DILATE: (call) => dilate(call.tensor(0), settingsAt(call, 1), scalar(call.tensor(2))),
  REDUCE_WINDOW(call) {
    const { code } = call.options({ code: 'i32' });
    const combiner = choose([undefined, ...Object.values(COMBINERS)], code, 'function');
    const window = [2, 3, 4].map((index) => settingsAt(call, index));
    return reduceWindows(call.tensor(0), scalar(call.tensor(1)), combiner, window);
  },
};
