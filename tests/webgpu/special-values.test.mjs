// The GPU gives the CPU's answers on a driver whose built-ins are as bad as WGSL allows.
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test, vi } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { valuesOf } from './support/compare.mjs';

// Where each is sure to work, and by how many units of the last place it is off there.
const BUILT_INS = {
  exp: ['isSmallerThan(x, 87.33)', 3],
  exp2: ['isSmallerThan(x, 126)', 3],
  sqrt: ['isPositiveNormal(x)', 2],
  inverseSqrt: ['isPositiveNormal(x)', 2],
  ...Object.fromEntries(['floor', 'round', 'trunc'].map((name) => [name, ['isFinite(x)', 0]])),
};
const NEVER_USED = /\b(pow|log2?|a?(sin|cos|tan)h?|atan2|sign|ldexp|frexp|\w*pack2x16float)\(/;

function loosen(code) {
  expect(code).not.toMatch(NEVER_USED);
  if (code.includes('roughQuotient')) expect(code).toContain('return a / b;');
  const wrappers = Object.entries(BUILT_INS).map(
    ([name, [works, error]]) =>
      `fn loose_${name}(x: f32) -> f32 { return loose(${name}(x), loose_${works}, ${error}); }`,
  );
  return `${code
    .replace(new RegExp(`\\b(${Object.keys(BUILT_INS).join('|')})\\(`, 'g'), 'loose_$1(')
    .replace('return a / b;', 'return loose(a / b, loose_divides(a, b), 2);')}
    ${wrappers.join('\n')}
    fn loose(x: f32, works: bool, error: u32) -> f32 {
      return select(12345, select(bitcast<f32>(bitcast<u32>(x) - error), x, x == 0), works);
    }
    fn loose_isSmallerThan(x: f32, limit: f32) -> bool { return (bitcast<u32>(x) << 1) < (bitcast<u32>(limit) << 1); }
    fn loose_isFinite(x: f32) -> bool { return (bitcast<u32>(x) << 1) < 0xff000000; }
    fn loose_isPositiveNormal(x: f32) -> bool { return bitcast<u32>(x) - 0x800000 < 0x7f000000; }
    fn loose_divides(a: f32, b: f32) -> bool {
      return loose_isFinite(a) && loose_isSmallerThan(b, 0x1p126f) && !loose_isSmallerThan(b, 0x1p-126f);
    }`;
}

const SIZES = [
  ...[0, 1e-37, 1e-18, 1e-5, 0.1, 0.29, 0.31, 0.5, 0.9999, 1, 1.0001, Math.PI / 2, 2, 2.5, 3, 6, 7],
  ...[9.5, 17, 49, 87, 88.5, 89.2, 200, 5000, 2 ** 24 - 1, 3e9, 1e19, 1e30, 3e38, Infinity],
];
const GRID = [NaN, ...SIZES, ...SIZES.map((size) => -size)];
const firsts = () => tl.tensor(GRID.flatMap((a) => GRID.map(() => a)));
const seconds = () => tl.tensor(GRID.flatMap(() => GRID));

const words = (text) => text.trim().split(/\s+/);
const EXACT = words(`Neg Abs Sign Floor Ceil Round IsNan IsInf IsFinite Reciprocal Relu Relu6`);
const ROUNDED = words(`Sqrt Rsqrt Exp Expm1 Log Log1p Erf Erfc Sin Cos Tan Asin Acos Atan Sinh Cosh
  Asinh Acosh Atanh Tanh Sigmoid LeakyRelu Elu Selu Softplus Softsign`);
const EXACT_PAIRS =
  words(`Equal NotEqual Less LessEqual Greater GreaterEqual Maximum Minimum RealDiv
  FloorDiv TruncateDiv FloorMod Mod DivNoNan MulNoNan Xdivy ReluGrad Relu6Grad Prelu`);
const ROUNDED_PAIRS = words(`Pow Atan2 Xlogy Xlog1py ReciprocalGrad SqrtGrad RsqrtGrad TanhGrad
  SigmoidGrad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad`);

const INPUT_NAMES = [
  [/^(Reciprocal|Sqrt|Rsqrt|Tanh|Sigmoid)Grad/, 'y dy'],
  [/^(Elu|Selu)Grad/, 'gradients outputs'],
  [/Grad/, 'gradients features'],
  [/^Prelu/, 'x alpha'],
  [/elu|Elu|^Soft/, 'features'],
  [/^Atan2/, 'y x'],
  [/^/, 'x y'],
];

function raw(op, ...inputs) {
  const names = words(INPUT_NAMES.find(([pattern]) => pattern.test(op))[1]);
  return tl.rawOps[op](Object.fromEntries(inputs.map((input, i) => [names[i], input])));
}

/** A result that is about subnormal may be 0, as it is in TensorFlow. */
async function expectCpuValues(fn, inputs, tolerance) {
  const actual = fn(...inputs.map((x) => x.to('webgpu')));
  expect(actual.device).toBe('webgpu');
  const [found, wanted] = [await valuesOf(actual), await valuesOf(fn(...inputs))];
  const isRight = (a, b) =>
    Object.is(a, b) ||
    (Number.isFinite(b) && Math.abs(a - b) <= Math.max(tolerance * Math.abs(b), 2e-38));
  const wrong = [...wanted.keys()].filter((i) => !isRight(found[i], wanted[i]));
  const given = inputs.map((x) => x.data());
  const describeOne = (i) => `${given.map((x) => x[i])}: ${found[i]} is not ${wanted[i]}`;
  expect(wrong.slice(0, 6).map(describeOne)).toEqual([]);
}

describe.skipIf(!hasGpu)('on a careless driver', () => {
  beforeAll(async () => {
    const { prototype } = (await import('webgpu')).globals.GPUDevice;
    const { createShaderModule } = prototype;
    const spy = vi.spyOn(prototype, 'createShaderModule').mockImplementation(function ({ code }) {
      return createShaderModule.call(this, { code: loosen(code) });
    });
    return () => spy.mockRestore();
  });

  test.each([...EXACT, ...ROUNDED])('%s is right', (op) =>
    expectCpuValues((x) => raw(op, x), [tl.tensor(GRID)], EXACT.includes(op) ? 0 : 1e-5),
  );

  test.each([...EXACT_PAIRS, ...ROUNDED_PAIRS])('%s is right for every pair', (op) =>
    expectCpuValues(
      (a, b) => raw(op, a, b),
      [firsts(), seconds()],
      EXACT_PAIRS.includes(op) ? 0 : 1e-5,
    ),
  );

  test.each(['bool', 'uint8', 'int32', 'uint32', 'int64'])(
    'a cast to %s and back is right',
    (dtype) => expectCpuValues((x) => tl.cast(tl.cast(x, dtype), 'float32'), [tl.tensor(GRID)], 0),
  );

  const pairs = () => tl.stack([firsts(), seconds()], { axis: 1 });

  test.each(words('reduceSum reduceMean reduceProd reduceMax reduceMin argMax argMin'))(
    '%s is right for every pair',
    (name) => expectCpuValues((x) => tl[name](x, { axis: 1 }), [pairs()], 0),
  );

  test('softmax is right for every pair', async () => {
    await expectCpuValues(tl.softmax, [pairs()], 1e-5);
    // Its error is absolute.
    await expectCpuValues((x) => tl.sub(tl.logSoftmax(x), 1), [pairs()], 1e-5);
  });

  test.each(['Adam', 'Adagrad', 'RMSProp'])(
    '%s steps as on the CPU, whatever the gradient',
    (name) => {
      const step = (gradient) => {
        const x = tl.variable(tl.fill(gradient.shape, 3).to(gradient.device));
        new tl.optimizers[name]({ learningRate: 0.1 }).minimize(
          () => tl.reduceSum(tl.mul(x, gradient)),
          [x],
        );
        return x.read();
      };
      return expectCpuValues(step, [tl.tensor(GRID)], 1e-5);
    },
  );
});
