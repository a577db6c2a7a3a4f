// Random calls of products and convolutions. Their operands hold small integers, so every order of
// the terms gives the same sums, and a term that is lost or repeated always shows.
import * as tl from 'tensorloom';
import { expect } from 'vitest';

const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

/** `skip` elements lie before it in its buffer, and `special` replaces one of its own. */
export function operand(dice, shape, { dtype = 'float32', skip = 0, special } = {}) {
  const values = new Float32Array(skip + sizeOf(shape)).map(() => dice.below(7) - 3);
  if (special !== undefined) values[skip + dice.below(sizeOf(shape))] = special;
  return (device) => {
    const whole = tl.cast(tl.tensor(values), dtype);
    const placed = device === 'cpu' ? whole : whole.to(device);
    return tl.reshape(tl.slice(placed, [skip], [sizeOf(shape)]), shape);
  };
}

/** `call` gets the operands. `tolerance` is relative above 1. */
export async function expectSameOnGpu({ what, operands, call, tolerance = 0 }) {
  const [expected, actual] = ['cpu', 'webgpu'].map((device) =>
    tl.tidy(() => call(...operands.map((make) => make(device)))),
  );
  expect([actual.device, actual.dtype, actual.shape], what).toEqual([
    'webgpu',
    expected.dtype,
    expected.shape,
  ]);
  const widened = async (tensor) => tl.cast(await tensor.toCpu(), 'float32').data();
  const [wanted, got] = [await widened(expected), await widened(actual)];
  const wrong = wanted.findIndex((value, i) =>
    Number.isFinite(value)
      ? !(Math.abs(got[i] - value) <= tolerance * Math.max(1, Math.abs(value)))
      : !Object.is(got[i], value),
  );
  expect(wrong, `${what}: ${got[wrong]} is not ${wanted[wrong]}`).toBe(-1);
  tl.dispose([expected, actual]);
}

export function matMulCase(dice, [rows, depth, columns], options = {}) {
  const { adj_x = false, adj_y = false, stacks = [[], []], ...rest } = options;
  const shapes = [
    [...stacks[0], ...(adj_x ? [depth, rows] : [rows, depth])],
    [...stacks[1], ...(adj_y ? [columns, depth] : [depth, columns])],
  ];
  return {
    what: JSON.stringify([shapes, options]),
    operands: shapes.map((shape) => operand(dice, shape, rest)),
    call: (x, y) => tl.rawOps.BatchMatMulV3({ x, y, adj_x, adj_y, Tout: x.dtype }),
  };
}

export function randomMatMul(dice, options) {
  const stack = times(dice.below(3), () => 1 + dice.below(3));
  const broadcast = () => stack.slice(dice.below(2)).map((size) => dice.pick([size, size, 1]));
  const size = () => dice.pick([1, 2, 3, 4, 5, 8, 12, 31, 32, 33, 36, 130]);
  return matMulCase(dice, times(3, size), {
    adj_x: dice.below(2) > 0,
    adj_y: dice.below(2) > 0,
    stacks: [broadcast(), broadcast()],
    skip: dice.pick([0, 0, 1, 4]),
    ...options,
  });
}

export function einsumCase(dice, equation, sizes, options) {
  const terms = equation.split('->')[0].split(',');
  const shapes = terms.map((term) => [...term].flatMap((label) => sizes[label] ?? []));
  return {
    what: `${equation} ${JSON.stringify(shapes)}`,
    operands: shapes.map((shape) => operand(dice, shape, options)),
    call: (...inputs) => tl.rawOps.Einsum({ inputs, equation }),
  };
}

export function randomEinsum(dice, options) {
  const sizes = Object.fromEntries([...'abcde'].map((at) => [at, dice.pick([1, 2, 3, 4, 8])]));
  const term = (labels) => times(labels.length && dice.below(5), () => dice.pick(labels)).join('');
  const inputs = times(dice.pick([1, 2, 2, 2]), () => term([...'abcde']));
  return einsumCase(dice, `${inputs}->${term([...inputs.join('')])}`, sizes, options);
}

const FAMILIES = {
  Conv2D: ['Conv2DBackpropInput', 'Conv2DBackpropFilter'],
  Conv3D: ['Conv3DBackpropInputV2', 'Conv3DBackpropFilterV2'],
  DepthwiseConv2dNative: [
    'DepthwiseConv2dNativeBackpropInput',
    'DepthwiseConv2dNativeBackpropFilter',
  ],
};

/** The convolution and its two gradient ops. Sizes and lists are given with the channels last. */
export function convolutionCases(dice, op, images, filter, settings = {}, options = {}) {
  const { isChannelsFirst = false, padding = 'SAME', pads, strides, dilations } = settings;
  const laidOut = (list) => (isChannelsFirst ? [list[0], list.at(-1), ...list.slice(1, -1)] : list);
  const spatial = (list = images.slice(2).fill(1)) => laidOut([1, ...list, 1]);
  const attrs = {
    strides: spatial(strides),
    dilations: spatial(dilations),
    padding: pads ? 'EXPLICIT' : padding,
    data_format: laidOut([...(op === 'Conv3D' ? 'NDHWC' : 'NHWC')]).join(''),
    ...(pads && { explicit_paddings: laidOut([[0, 0], ...pads, [0, 0]]).flat() }),
  };
  const input = laidOut(images);
  const forward = (x, w) => tl.rawOps[op]({ input: x, filter: w, ...attrs });
  const output = tl.tidy(() => [...forward(tl.zeros(input), tl.zeros(filter)).shape]);
  const [toInput, toFilter] = FAMILIES[op];
  const caseOf = (name, shapes, call) => ({
    what: `${name} ${JSON.stringify([input, filter, attrs, options])}`,
    operands: shapes.map((shape) => operand(dice, shape, options)),
    call,
  });
  return [
    caseOf(op, [input, filter], forward),
    caseOf(toInput, [filter, output], (w, out_backprop) =>
      tl.rawOps[toInput]({ input_sizes: input, filter: w, out_backprop, ...attrs }),
    ),
    caseOf(toFilter, [input, output], (x, out_backprop) =>
      tl.rawOps[toFilter]({ input: x, filter_sizes: filter, out_backprop, ...attrs }),
    ),
  ];
}

export function randomConvolutions(dice, options) {
  const op = dice.pick(['Conv2D', 'Conv2D', 'Conv3D', 'DepthwiseConv2dNative']);
  const each = (choices) => times(op === 'Conv3D' ? 3 : 2, () => dice.pick(choices));
  const [taps, strides, dilations] = [
    [1, 2, 3, 3, 4],
    [1, 1, 2, 3, 4],
    [1, 1, 1, 2, 3],
  ].map(each);
  const padding = dice.pick(['SAME', 'VALID']);
  const sizes = each([0, 1, 2, 5]).map(
    (spare, i) => 1 + spare + (padding === 'SAME' ? 0 : (taps[i] - 1) * dilations[i]),
  );
  const hasPads = op !== 'Conv3D' && padding === 'VALID' && dice.below(2) > 0;
  const [inputs, outputs] = [dice.pick([1, 3, 4, 8]), dice.pick([1, 1, 2, 4, 5, 12])];
  const groups = op.startsWith('Conv') ? dice.pick([1, 1, 2, 4]) : 1;
  return convolutionCases(
    dice,
    op,
    [1 + dice.below(2), ...sizes, groups * inputs],
    [...taps, inputs, groups * outputs],
    {
      strides,
      dilations,
      padding,
      pads: hasPads ? taps.map(() => [dice.below(4), dice.below(4)]) : undefined,
      isChannelsFirst: dice.below(3) === 0,
    },
    { skip: dice.pick([0, 0, 0, 2]), ...options },
  );
}
