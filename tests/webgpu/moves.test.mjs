import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { hasGpu } from './support/adapter.mjs';
import { onGpu, valuesOf } from './support/compare.mjs';
import { compareMoves } from './support/random-moves.mjs';

const ROUNDS = 200;

describe.skipIf(!hasGpu)('in Node', () => {
  test('gathers, slices and updates give the bits that the CPU gives', async () => {
    const { failures, filled } = await compareMoves(1, ROUNDS);
    expect(failures).toEqual([]);
    expect(filled).toBeGreaterThan(4 * ROUNDS);
    expect(tl.memory().gpu).toMatchObject({ numBuffers: 0, numBytes: 0 });
  });

  test('a 140 MB output, above the workgroups of one dimension, is whole', async () => {
    // Rows of an odd width are moved a word at a time.
    const [rows, width] = [35_000, 1001];
    const values = new Int32Array(97 * width).map((_, i) => i);
    const ids = new Int32Array(rows).map((_, i) => (i * 31) % 97);
    using result = tl.tidy(() =>
      tl.gather(tl.tensor(values, { shape: [97, width] }).to('webgpu'), ids),
    );
    const actual = await result.read();
    expect(actual.byteLength).toBe(140_140_000);
    expect(
      actual.findIndex((value, i) => value !== ids[Math.floor(i / width)] * width + (i % width)),
    ).toBe(-1);
  });

  test('an update leaves its input as it was', async () => {
    using input = tl.tidy(() => tl.tensor([1, 2, 3]).to('webgpu'));
    using updated = input.withSlice('::2', 9);
    expect([...(await updated.read())]).toEqual([9, 2, 9]);
    expect([...(await input.read())]).toEqual([1, 2, 3]);
  });

  test("XLA's slices move a block back inside", async () => {
    using input = onGpu([1, 2, 3, 4]);
    using updated = tl.rawOps.XlaDynamicUpdateSlice({ input, update: [8, 9], indices: [7] });
    using part = tl.rawOps.XlaDynamicSlice({
      input: updated,
      start_indices: [-1],
      size_indices: [3],
    });
    expect([await valuesOf(updated), await valuesOf(part)]).toEqual([
      [1, 2, 8, 9],
      [1, 2, 8],
    ]);
  });

  test('a tensor on the GPU points to read()', () => {
    using x = tl.tidy(() => tl.tensor([1]).to('webgpu'));
    expect(() => x.data()).toThrow(/read\(\)/);
    expect(() => x.array()).toThrow(/read\(\)/);
    expect(() => tl.tensor(['a']).to('webgpu')).toThrow(/string tensor cannot be put on the GPU/);
  });
});

test.skipIf(!chromiumPath)('in Chromium, they give the bits that the CPU gives', async () => {
  const [server, browser] = await Promise.all([serve(), launchChromium()]);
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    // As text, because Vitest would rewrite the imports of a function.
    const { failures, filled } = await page.evaluate(`(async () => {
      await (await import('tensorloom/webgpu')).enableWebGPU();
      return (await import('/tests/webgpu/support/random-moves.mjs')).compareMoves(2, ${ROUNDS});
    })()`);
    expect(failures).toEqual([]);
    expect(filled).toBeGreaterThan(4 * ROUNDS);
  } finally {
    await browser.close();
    server.close();
  }
});
