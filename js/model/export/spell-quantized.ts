// Spells the private ops of quantized models in TensorFlow's public ones, all of which also have
// shaders. The weights stay the integers that they are.

import type { DType } from '../../base/dtype.js';
import type { GraphDef } from '../../generated/messages.js';
import { attrOf } from '../node-defs.js';
import { NodeList } from './node-list.js';
import { QuantizedNode, typeAttr } from './quantized-node.js';

const INT32 = () => ({ T: typeAttr('int32') });

// Takes a half just past the tie, even if the division that gave it was a bit short.
const AWAY_FROM_ZERO = 1 + 2 ** -21;

const quantize = (node: QuantizedNode) =>
  node.toLevels(
    node.emit('Mul', [node.inputs[0], 1 / node.attr('scale')]),
    node.attr('zero_point'),
  );

function dequantize(node: QuantizedNode): string {
  const axis = node.attr('axis');
  const ints = (value: number) => node.constant(value, 'int32');
  const alongAxis = (values: number[]) => {
    if (values.length === 1) return values[0];
    const list = node.constant(values);
    if (axis < 0) return node.along('Reshape', list, [-1, ...Array(-axis - 1).fill(1)]);
    const rank = node.add('Rank', [node.inputs[0]], node.shared('T'));
    const attr = { ...INT32(), TI: typeAttr('int32') };
    return node.emit('Reshape', [
      list,
      node.add('OneHot', [ints(axis), rank, ints(-1), ints(1)], attr),
    ]);
  };
  const steps = node.centered(0, alongAxis(node.attr<number[]>('zero_points')));
  return node.emit('Mul', [steps, alongAxis(node.attr<number[]>('scales'))]);
}

function lookUp(node: QuantizedNode): string {
  const [input, table] = node.inputs;
  const levels = node.cast(input, node.attr<DType>('T'), 'int32');
  const bits = node.add('BitwiseAnd', [levels, node.constant(255, 'int32')], INT32());
  const { T } = INT32();
  const attr = { Tparams: node.stored('Tout'), Tindices: T, Taxis: T };
  return node.add('GatherV2', [table, bits, node.constant(0, 'int32')], attr);
}

function multiply(node: QuantizedNode, x: string, weights: string, isDepthFirst = false): string {
  const matrix = isDepthFirst ? weights : node.along('Transpose', weights, [1, 0]);
  const attr = { equation: attrOf('string', '...a,ab->...b'), N: attrOf('int', 2) };
  return node.emit('Einsum', [x, matrix], attr);
}

function convolve(node: QuantizedNode, x: string, weights: string, isDepthwise = false): string {
  const attr = node.shared('strides', 'dilations', 'padding', 'explicit_paddings');
  const order = isDepthwise ? [1, 2, 0, 3] : [1, 2, 3, 0];
  const filter = node.along('Transpose', weights, order);
  const [, down, across] = node.attr<number[]>('strides');
  const isPlain = down === across && node.attr<number[]>('dilations').every((each) => each === 1);
  // TensorFlow's depthwise op does only that. Otherwise each channel is a group.
  if (!isDepthwise || !isPlain) return node.emit('Conv2D', [x, filter], attr);
  const sizesOf = (tensor: string, from: number, count: number) => {
    const bounds = [from, count].map((each) => node.constant([each], 'int32'));
    const attr = { ...INT32(), Index: typeAttr('int32') };
    return node.add('Slice', [node.emit('Shape', [tensor]), ...bounds], attr);
  };
  const parts = [sizesOf(filter, 0, 2), sizesOf(x, 3, 1), node.constant([-1], 'int32')];
  const shape = node.add('ConcatV2', [...parts, node.constant(0, 'int32')], {
    ...INT32(),
    N: attrOf('int', parts.length),
  });
  return node.emit('DepthwiseConv2dNative', [x, node.emit('Reshape', [filter, shape])], attr);
}

type Product = (x: string, weights: string) => string;

function integerProduct(node: QuantizedNode, product: Product): string {
  const sums = product(
    node.centered(0, node.attr('input_zero_point')),
    node.centered(1, node.attr('weight_zero_point')),
  );
  const factors = node
    .attr<number[]>('weight_scales')
    .map((scale) => Math.fround(node.attr('input_scale') * scale) / node.attr('output_scale'));
  const biased = node.emit('AddV2', [sums, node.cast(node.inputs[2], 'int32')]);
  return node.toOutput(node.emit('Mul', [biased, factors]));
}

function binary(node: QuantizedNode): string {
  const operation = node.attr<string>('operation');
  const [x, y] = ['x', 'y'].map((name, i) => node.centered(i, node.attr(`${name}_zero_point`)));
  const [xScale, yScale, scale] = ['x', 'y', 'output'].map((name) => node.attr(`${name}_scale`));
  if (operation === 'Mul') {
    return node.toOutput(node.emit('Mul', [node.emit('Mul', [x, y]), (xScale * yScale) / scale]));
  }
  const terms = [node.emit('Mul', [x, xScale / scale]), node.emit('Mul', [y, yScale / scale])];
  return node.toOutput(node.emit(operation === 'Add' ? 'AddV2' : 'Sub', terms));
}

function pool(node: QuantizedNode): string {
  const isMax = node.attr<string>('operation') === 'Max';
  const pooled = (x: string) =>
    node.attr<number[]>('ksize').length === 0
      ? node.reduce(isMax ? 'Max' : 'Mean', x, [1, 2])
      : node.emit(isMax ? 'MaxPool' : 'AvgPool', [x], node.shared('ksize', 'strides', 'padding'));
  const zeroPoint = node.attr('input_zero_point');
  const factor = node.attr('input_scale') / node.attr('output_scale');
  return factor === 1 && zeroPoint === node.attr('output_zero_point')
    ? node.toOutput(node.emit('Mul', [pooled(node.centered(0, 0)), AWAY_FROM_ZERO]), 0)
    : node.toOutput(node.emit('Mul', [pooled(node.centered(0, zeroPoint)), factor]));
}

// Keeps a row of zeros from being divided by 0.
const LEAST_RANGE = 2 ** -100;

/** How many steps from 0 each element is once it is quantized, and how many steps 1 is. */
function inOwnRange(node: QuantizedNode, axes: number[], epsilon: number): [string, string] {
  const [x] = node.inputs;
  const stepsIn = (count: number, range: string) =>
    node.emit('RealDiv', [count, node.emit('Maximum', [range, LEAST_RANGE])]);
  const rounded = (value: string, factor: string) =>
    node.emit('Round', [node.emit('Mul', [value, factor])]);
  if (node.attr<string>('range') === 'Symmetric') {
    const greatest = node.reduce('Max', node.emit('Abs', [x]), axes);
    const factor = stepsIn(127, node.emit('AddV2', [greatest, epsilon]));
    return [rounded(x, factor), factor];
  }
  const least = node.emit('Minimum', [node.reduce('Min', x, axes), 0]);
  const greatest = node.emit('Maximum', [node.reduce('Max', x, axes), 0]);
  const factor = stepsIn(255, node.emit('Sub', [greatest, least]));
  // Both ends may round outward, which is one level too many.
  const top = node.emit('AddV2', [rounded(least, factor), 255]);
  return [node.emit('Minimum', [rounded(x, factor), top]), factor];
}

function dynamicProduct(
  node: QuantizedNode,
  product: Product,
  axes: number[],
  epsilon = 0,
): string {
  const [, weights, scales, bias] = node.inputs;
  const [steps, factor] = inOwnRange(node, axes, epsilon);
  const sums = product(steps, node.cast(weights, 'int8'));
  const scaled = node.emit('RealDiv', [node.emit('Mul', [sums, scales]), factor]);
  const result = node.emit('AddV2', [scaled, bias]);
  const activation = node.attr<string>('activation');
  return activation === 'None' ? result : node.emit(activation, [result]);
}

const SPELLINGS = new Map<string, (node: QuantizedNode) => string>([
  ['_Quantize', quantize],
  ['_Dequantize', dequantize],
  ['_Int8Lookup', lookUp],
  ['_Int8Binary', binary],
  ['_Int8Pool', pool],
  ['_Int8MatMul', (node) => integerProduct(node, (x, w) => multiply(node, x, w))],
  [
    '_Int8Conv2D',
    (node) => integerProduct(node, (x, w) => convolve(node, x, w, node.attr<boolean>('depthwise'))),
  ],
  [
    '_DynamicRangeMatMul',
    (node) =>
      dynamicProduct(
        node,
        (x, w) => multiply(node, x, w, node.attr<boolean>('depth_first')),
        [-1],
        node.attr('epsilon'),
      ),
  ],
  [
    '_DynamicRangeConv2D',
    (node) => dynamicProduct(node, (x, w) => convolve(node, x, w), [1, 2, 3]),
  ],
]);

/** Changes `graphDef` in place, and returns whether it had any. Every node keeps its name. */
export function spellQuantizedOps(graphDef: GraphDef): boolean {
  let hasAny = false;
  for (const owner of [graphDef.node, ...(graphDef.library?.function ?? [])]) {
    const list = new NodeList(owner);
    for (const nodeDef of list.nodes.filter(({ op }) => SPELLINGS.has(op))) {
      const node = new QuantizedNode(list, nodeDef);
      node.finish(SPELLINGS.get(nodeDef.op)!(node));
      hasAny = true;
    }
    list.finish();
  }
  return hasAny;
}
