// Ops that TensorFlow's Python cannot run, checked against the plain ops that they must agree with.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { MODES } from '../support/training.js';
import { expectClose, numbersOf, wave } from '../support/waves.js';

beforeAll(() => tl.init());

describe('fused ops', () => {
  type Step = [operands: (shape: tl.Shape) => tl.Tensor[], (...xs: tl.Tensor[]) => tl.Tensor];
  const none = () => [];
  const vector = (seed: number, shift = 0) => wave([10], seed, shift);
  const steps: Record<string, Step> = {
    NoOp: [none, (x) => x],
    BiasAdd: [() => [vector(3)], (x, bias) => tl.add(x, bias)],
    FusedBatchNorm: [
      () => [vector(3), vector(4), vector(5), vector(6, 2)],
      (x, scale, offset, mean, variance) =>
        tl.batchNormalization(x, mean, variance, { scale, offset, epsilon: 1e-4 }),
    ],
    Add: [(shape) => [wave(shape, 7)], (x, y) => tl.add(x, y)],
    Prelu: [() => [wave([1, 10], 8)], (x, a) => tl.add(tl.relu(x), tl.mul(a, tl.minimum(x, 0)))],
    Relu: [none, (x) => tl.relu(x)],
    Relu6: [none, (x) => tl.relu6(x)],
    LeakyRelu: [none, (x) => tl.leakyRelu(x)],
    Elu: [none, (x) => tl.elu(x)],
    Sigmoid: [none, (x) => tl.sigmoid(x)],
    Tanh: [none, (x) => tl.tanh(x)],
    GeluExact: [none, (x) => tl.gelu(x)],
    GeluApproximate: [none, (x) => tl.gelu(x, { approximate: true })],
    _FusedHardSwish: [none, (x) => tl.mul(x, tl.div(tl.relu6(tl.add(x, 3)), 6))],
  };
  const window = { strides: [1, 1, 1, 1], padding: 'SAME' } as const;
  const chains = [
    ...Object.keys(steps)
      .slice(3)
      .map((last) => ['BiasAdd', last]),
    ['BiasAdd'],
    ['NoOp', 'Relu'],
    ['BiasAdd', 'Add', 'Relu'],
    ['FusedBatchNorm', 'Relu6'],
    ['FusedBatchNorm', 'LeakyRelu'],
  ];

  test.each(chains.map((chain) => [chain]))('%j', (fused_ops) => {
    const check = (plain: tl.Tensor, fuse: (args: tl.Tensor[]) => tl.Tensor) => {
      const operands = fused_ops.map((name) => steps[name][0](plain.shape));
      const expected = fused_ops.reduce((x, name, i) => steps[name][1](x, ...operands[i]), plain);
      // The third run finds the weights packed.
      for (let run = 0; run < 3; run++) expectClose(fuse(operands.flat()), expected);
    };
    tl.tidy(() => {
      const [input, filter] = [wave([2, 5, 4, 10]), wave([3, 3, 10, 10], 1)];
      check(tl.conv2d(input, filter, window), (args) =>
        tl.rawOps._FusedConv2D({ input, filter, args, host_args: [], fused_ops, ...window }),
      );
      const thin = wave([3, 3, 10, 1], 1);
      check(tl.depthwiseConv2d(input, thin, window), (args) =>
        tl.rawOps.FusedDepthwiseConv2dNative({ input, filter: thin, args, fused_ops, ...window }),
      );
      const [a, b] = [wave([7, 30]), wave([10, 30], 1)];
      check(tl.matmul(a, b, { transposeB: true }), (args) =>
        tl.rawOps._FusedMatMul({ a, b, args, fused_ops, transpose_b: true }),
      );
    });
  });

  describe.each(MODES)('gradients, %s', (_, prepare) => {
    type Product = (a: tl.Tensor, b: tl.Tensor) => tl.Tensor;
    type Fused = (a: tl.Tensor, b: tl.Tensor, args: tl.Tensor[]) => tl.Tensor;
    const gradientsOf = (fn: (...xs: tl.Tensor[]) => tl.Tensor, sources: tl.Tensor[]) =>
      prepare((...xs: tl.Tensor[]) => tl.valueAndGrads(() => tl.sin(fn(...xs)), xs).grads)(
        ...sources,
      ) as tl.Tensor[];
    const check = (chain: string[], a: tl.Tensor, b: tl.Tensor, plain: Product, fused: Fused) => {
      const operands = chain.map((name) => steps[name][0](plain(a, b).shape));
      const sources = [a, b, ...operands.flat()];
      const unfused = (x: tl.Tensor, w: tl.Tensor, ...rest: tl.Tensor[]) =>
        chain.reduce(
          (y, name, i) => steps[name][1](y, ...rest.splice(0, operands[i].length)),
          plain(x, w),
        );
      const expected = gradientsOf(unfused, sources);
      const actual = gradientsOf((x, w, ...args) => fused(x, w, args), sources);
      expected.forEach((gradient, i) => expectClose(actual[i], gradient));
    };

    test.each(chains.map((chain) => [chain]))('%j', (fused_ops) => {
      const image = wave([1, 3, 2, 10]);
      check(
        fused_ops,
        image,
        wave([2, 2, 10, 10], 1),
        (x, w) => tl.conv2d(x, w, window),
        (input, filter, args) =>
          tl.rawOps._FusedConv2D({ input, filter, args, host_args: [], fused_ops, ...window }),
      );
      check(
        fused_ops,
        image,
        wave([2, 2, 10, 1], 1),
        (x, w) => tl.depthwiseConv2d(x, w, window),
        (input, filter, args) =>
          tl.rawOps.FusedDepthwiseConv2dNative({ input, filter, args, fused_ops, ...window }),
      );
      check(
        fused_ops,
        wave([3, 4]),
        wave([10, 4], 1),
        (a, b) => tl.matmul(a, b, { transposeB: true }),
        (a, b, args) => tl.rawOps._FusedMatMul({ a, b, args, fused_ops, transpose_b: true }),
      );
    });

    test('channels first, and with one tensor as both operands', () => {
      const [x, filter, bias] = [wave([1, 2, 2, 2]), wave([1, 1, 2, 2], 1), wave([2], 2)];
      const attrs = { ...window, host_args: [], fused_ops: ['BiasAdd'], data_format: 'NCHW' };
      const plain = (b: tl.Tensor) =>
        tl.add(tl.conv2d(x, filter, { dataFormat: 'NCHW' }), tl.reshape(b, [2, 1, 1]));
      const fused = (b: tl.Tensor) =>
        tl.rawOps._FusedConv2D({ input: x, filter, args: [b], ...attrs });
      expectClose(gradientsOf(fused, [bias])[0], gradientsOf(plain, [bias])[0]);
      const square = (a: tl.Tensor) => tl.rawOps._FusedMatMul({ a, b: a, args: [], fused_ops: [] });
      const m = wave([3, 3]);
      expectClose(gradientsOf(square, [m])[0], gradientsOf((a) => tl.matmul(a, a), [m])[0]);
    });
  });

  test('refuse operands that do not fit, and unknown ops', () => {
    const fuse = (args: tl.Tensor[], ...fused_ops: string[]) =>
      tl.rawOps._FusedMatMul({ a: wave([2, 3]), b: wave([3, 4]), args, fused_ops });
    expect(() => fuse([wave([3])], 'BiasAdd')).toThrow(invalid('a value for each channel'));
    expect(() => fuse([wave([4])], 'BiasAdd', 'Prelu')).toThrow(invalid('needs 2 arguments'));
    expect(() => fuse([wave([5, 2, 4])], 'Add')).toThrow(invalid('does not broadcast'));
    expect(() => fuse([], 'Cos')).toThrow(refusal('UNIMPLEMENTED', 'Cos'));
  });
});

// <f(x), u> is linear in x, so it equals <x, gradient>; and float64 takes other loops than float32.
test.each([
  ['dilated', [2, 9, 8, 5], [3, 2, 5, 6], { dilations: [2, 3], padding: 'SAME' }],
  ['dilated and strided', [2, 11, 12, 4], [3, 3, 4, 9], { dilations: 2, strides: 2 }],
  ['grouped', [2, 6, 7, 12], [3, 3, 4, 9], { padding: 'SAME' }],
  ['of single channels', [2, 6, 7, 18], [3, 3, 1, 18], { dilations: 2, padding: 'SAME' }],
  ['channels first', [2, 3, 6, 7], [2, 3, 3, 5], { dataFormat: 'NCHW', strides: [2, 1] }],
  ['mostly of padding', [1, 2, 2, 3], [3, 3, 3, 2], { dilations: 40, padding: 'SAME' }],
] as const)('the gradients of a convolution, %s', (_, image, window, options) => {
  const gradients = (dtype: 'float32' | 'float64') => {
    const sources = [tl.cast(wave(image), dtype), tl.cast(wave(window, 1), dtype)];
    const { value, grads } = tl.valueAndGrads(() => {
      const y = tl.conv2d(sources[0], sources[1], options);
      return tl.reduceSum(tl.mul(y, tl.cast(wave(y.shape, 2), dtype)));
    }, sources);
    return { value, sources, grads: grads as tl.Tensor[] };
  };
  const { value, sources, grads } = gradients('float64');
  gradients('float32').grads.forEach((single, i) => {
    expectClose(tl.reduceSum(tl.mul(sources[i], grads[i])), value);
    expectClose(single, grads[i]);
  });
});

test('the gradient of Prelu reaches its slopes', () => {
  const [x, alpha] = [
    tl.tensor([
      [-2, 3],
      [-1, -4],
    ]),
    tl.tensor([0.5, 0.25]),
  ];
  const { grads } = tl.valueAndGrads(() => tl.reduceSum(tl.rawOps.Prelu({ x, alpha })), [x, alpha]);
  expect((grads as tl.Tensor[]).map(numbersOf)).toEqual([
    [0.5, 1, 0.5, 0.25],
    [-3, -4],
  ]);
});

test('SoftsignGrad has a gradient', () => {
  const features = tl.tensor([1, -3]);
  const { grads } = tl.valueAndGrads(
    () => tl.reduceSum(tl.rawOps.SoftsignGrad({ gradients: [1, 1], features })),
    [features],
  );
  expectClose(grads[0] as tl.Tensor, tl.tensor([-2 / 8, 2 / 64]));
});

test('the oldest batch normalization op agrees with the function', () => {
  const [t, m, v, beta, gamma] = [
    wave([2, 2, 3, 5]),
    wave([5], 1),
    wave([5], 2, 2),
    wave([5], 3),
    wave([5], 4),
  ];
  const attrs = { variance_epsilon: 0.001, scale_after_normalization: true };
  using graph = tl.Graph.fromGraphDef('versions { producer: 8 }');
  const y = graph.asDefault(() =>
    tl.rawOps.BatchNormWithGlobalNormalization({ t, m, v, beta, gamma, ...attrs }),
  );
  using session = new tl.Session(graph);
  expectClose(session.run(y), tl.batchNormalization(t, m, v, { scale: gamma, offset: beta }));
});

test('an empty batch adds nothing to the gradients of batch normalization', () => {
  const [scale, offset] = [wave([2]), wave([2], 1)];
  const args = { x: wave([0, 3, 3, 2]), scale, offset, mean: [], variance: [] };
  const loss = () => tl.reduceSum(tl.rawOps.FusedBatchNormV3(args).y);
  const { grads } = tl.valueAndGrads(loss, [scale, offset]);
  expect(grads.flatMap((gradient) => numbersOf(gradient as tl.Tensor))).toEqual([0, 0, 0, 0]);
});

test('images without channels cannot be resized', () => {
  const args = { images: wave([1, 2, 2, 0]), size: [3, 3] };
  expect(() => tl.rawOps.ResizeBilinear(args)).toThrow(invalid('no channels'));
});
