// Products on the GPU, against the CPU: every tiling at its edges, and Einsum.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { describe, expect, test, vi } from 'vitest';

import { Dice } from '../api/support/random-graph.js';
import { gpu, hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';
import { einsumCase, expectSameOnGpu, matMulCase, operand } from './support/random-products.mjs';

const dice = new Dice(1);

/** The WGSL that a case is the first to need. */
async function codeFor(testCase) {
  const { globals } = await import('webgpu');
  const spy = vi.spyOn(globals.GPUDevice.prototype, 'createShaderModule');
  await expectSameOnGpu(testCase);
  const code = spy.mock.calls.map(([module]) => module.code).join('');
  spy.mockRestore();
  return code;
}

describe.skipIf(!hasGpu)('products on the GPU', { timeout: 60_000 }, () => {
  test.each([
    ['128 × 128', [1924, 36, 1924], {}],
    ['128 × 64', [1412, 36, 1412], { adj_y: true }],
    ['64 × 64', [1001, 17, 1001], { adj_x: true }],
    ['64 × 32', [260, 20, 268], { adj_x: true, adj_y: true, stacks: [[4], [4]] }],
    ['128 × 16', [33001, 33, 13], { adj_y: true }],
  ])('in tiles of %s', async (tile, sizes, options) => {
    const code = await codeFor(matMulCase(dice, sizes, options));
    expect(/leftFirst = .* (\d+);\s+.* (\d+);/.exec(code).slice(1).join(' × ')).toBe(tile);
  });

  test.each([
    ['shallow', [37, 8, 36], {}],
    ['in slices', [9, 68, 36], {}],
    ['from unaligned views', [8, 68, 36], { skip: 1, adj_x: true }],
    ['of a vector and a matrix', [1, 301, 37], {}],
    ['of a matrix and a vector', [37, 300, 1], {}],
    [
      'of stacks that broadcast',
      [5, 19, 7],
      {
        adj_y: true,
        stacks: [
          [2, 1, 3],
          [3, 3],
        ],
      },
    ],
    ['in two passes', [8, 4101, 12], { adj_x: true }],
    ['of float16', [9, 68, 36], { dtype: 'float16' }],
    ['of float16, in two passes', [3, 4101, 3], { dtype: 'float16' }],
    ['with an infinity', [5, 19, 7], { special: Infinity }],
    ['with no depth', [3, 0, 2], {}],
    ['with no rows', [0, 2, 2], {}],
  ])('%s', (_, sizes, options) => expectSameOnGpu(matMulCase(dice, sizes, options)));

  test.each([
    'abc,cde->abde',
    'aecd,abcd->acbe',
    'acbe,aecd->abcd',
    'ab,ab->ab',
    'abc,abc->a',
    'aab,cd->cac',
    'abca->cb',
    'a->aa',
  ])('Einsum %s', (equation) =>
    expectSameOnGpu(einsumCase(dice, equation, { a: 2, b: 5, c: 3, d: 8, e: 4 })),
  );

  test("attention's Einsum needs no copies", async () => {
    const x = tl.ones([2, 4, 3, 8]).to('webgpu');
    const scores = () => tl.einsum('aecd,abcd->acbe', x, x).read();
    expect((await countCalls(scores)).dispatchWorkgroups).toBe(1);
  });

  test.each([
    [['BiasAdd', 'GeluExact'], [[8]]],
    [
      ['BiasAdd', 'Add', 'GeluApproximate', 'LeakyRelu'],
      [[8], [5, 8]],
    ],
    [
      ['BiasAdd', 'Prelu', '_FusedHardSwish'],
      [[8], [8]],
    ],
    [Array(7).fill('Add'), Array(7).fill([5, 1])],
  ])('_FusedMatMul with %j', (fused_ops, shapes) =>
    expectSameOnGpu({
      what: fused_ops.join(),
      operands: [[5, 4], [4, 8], ...shapes].map((shape) => operand(dice, shape)),
      call: (a, b, ...args) => tl.rawOps._FusedMatMul({ a, b, args, fused_ops }),
      tolerance: 1e-5,
    }),
  );

  test('a whole workgroup sums one block, with subgroups and without', async () => {
    const adapter = await gpu.requestAdapter();
    const dot = matMulCase(dice, [5, 1028, 6], { adj_y: true });
    expect((await codeFor(dot)).includes('subgroupAdd')).toBe(adapter.features.has('subgroups'));
    await enableWebGPU({ device: await adapter.requestDevice() });
    expect(await codeFor(dot)).not.toMatch(/^$|subgroup/);
  });
});
