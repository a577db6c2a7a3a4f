// The lowering of terms to WGSL, in a shader of the test's own.
import { enableWebGPU } from 'tensorloom/webgpu';
import { describe, expect, test } from 'vitest';

import type { DType } from '../../js/base/dtype.js';
import type { Term } from '../../js/generated/gpu-commands.js';
import { Queue } from '../../js/webgpu/queue.js';
import { ShaderBuilder } from '../../js/webgpu/shaders/shader.js';
import { declareTerms } from '../../js/webgpu/shaders/terms.js';
import { hasGpu } from './support/adapter.mjs';

const NO_FEATURES = { subgroups: false, f16: false };

const term = (op: string, operands: number[], dtype: DType = 'float32', alpha = '0f'): Term => ({
  op,
  operands,
  dtype,
  alpha,
});

/** Applies terms of one float32 operand, and with a float32 result, to each value. */
async function apply(terms: Term[], values: number[]): Promise<number[]> {
  const s = new ShaderBuilder(NO_FEATURES);
  expect(declareTerms(s, 'evaluate', ['float32'], terms)).toBe(true);
  s.buffer('values', { binding: 1, access: 'read_write' }, 'f32');
  const shader = { ...s.forEachItem('values[id] = evaluate(values[id]);'), writes: [true] };
  const errors: string[] = [];
  const queue = new Queue(await enableWebGPU(), {
    onBreakdown: ({ failure }) => errors.push(failure.message),
    onSettled: () => undefined,
  });
  const bytes = new Uint8Array(Float32Array.from(values).buffer);
  const pooled = queue.upload(bytes.length, bytes);
  queue.dispatch(queue.prepare(shader, [pooled], Uint32Array.of(values.length, 0, 0, 0)));
  const result = await queue.read(pooled, 0, bytes.length, false);
  queue.close();
  expect(errors).toEqual([]);
  return [...new Float32Array(result.bytes.buffer)];
}

/** By its continued fraction, for x of 1 or more. */
function erfc(x: number): number {
  let fraction = x;
  for (let k = 500; k > 0; k--) fraction = x + k / 2 / fraction;
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
}

const steps = (from: number, to: number) =>
  Array.from({ length: 400 }, (_, i) => Math.fround(from + ((to - from) * i) / 399));

const worstRatio = (actual: number[], expected: number[]) =>
  Math.max(...actual.map((value, i) => Math.abs(value / expected[i] - 1)));

test('terms with no formula are refused', () => {
  const terms = [term('Cast', [0], 'int8'), term('Div', [1, 1], 'int8')];
  expect(declareTerms(new ShaderBuilder(NO_FEATURES), 'evaluate', ['float32'], terms)).toBe(false);
});

describe.skipIf(!hasGpu)('in a shader', () => {
  test.each([
    ['int8', [-56, 44, -1, 7]],
    ['uint8', [200, 44, 255, 7]],
    ['int16', [200, 300, -1, -32761]],
    ['uint16', [200, 300, 65535, 32775]],
    ['bool', [1, 1, 1, 1]],
  ] as const)('a term of %s wraps as a stored one does', async (dtype, expected) => {
    const terms = [term('Cast', [0], dtype), term('Cast', [1])];
    expect(await apply(terms, [200, 300, -1, 32775.5])).toEqual(expected);
  });

  test('a term is rounded, and may be infinite, before the next sees it', async () => {
    const terms = [term('Square', [0]), term('AddV2', [1, 0]), term('Sub', [2, 1])];
    expect(await apply(terms, [3, 2 ** 30, 1e30, NaN])).toEqual([3, 0, NaN, NaN]);
  });

  test('each term has its own alpha', async () => {
    const terms = [
      term('LeakyRelu', [0], 'float32', '0.5f'),
      term('LeakyRelu', [1], 'float32', '3f'),
    ];
    expect(await apply(terms, [-4, 4])).toEqual([-6, 4]);
  });

  test('erfc keeps its digits in the tail', async () => {
    const xs = steps(1, 9);
    expect(worstRatio(await apply([term('Erfc', [0])], xs), xs.map(erfc))).toBeLessThan(2e-6);
    const limits = await apply([term('Erfc', [0])], [-Infinity, -20, 20, Infinity, NaN]);
    expect(limits).toEqual([2, 2, 0, 0, NaN]);
  });

  test('so does GELU by erfc', async () => {
    const xs = steps(-12, -1.5);
    const scale = Math.fround(Math.SQRT1_2);
    const expected = xs.map((x) => (x / 2) * erfc(Math.fround(-x * scale)));
    expect(worstRatio(await apply([term('_GeluByErfc', [0])], xs), expected)).toBeLessThan(2e-6);
  });

  test.each(['_Gelu', '_GeluByErfc'])('%s is x times the normal distribution', async (op) => {
    const terms = [term(op, [0])];
    const expected = [-0.04550026, -0.15865525, 0.34573123, 0.84134475, 2.99595031];
    expect(worstRatio(await apply(terms, [-2, -1, 0.5, 1, 3]), expected)).toBeLessThan(1e-5);
    expect(await apply(terms, [0, Infinity, NaN])).toEqual([0, Infinity, NaN]);
  });
});
