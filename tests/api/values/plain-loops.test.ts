// A loop needs no `tidy`. Each case is a program of its own, so that its peak can be measured.

import { execFileSync } from 'node:child_process';

import { describe, expect, test } from 'vitest';

import { canMeasureResident } from '../support/resident-peak.mjs';

const support = (name: string) => JSON.stringify(new URL(`../support/${name}`, import.meta.url));

/** What `body` returns, and the most that was resident. */
function run(body: string, options: string[] = []): { result: unknown; peak: number } {
  const program = `
    import * as tl from 'tensorloom';
    import { runFrameLoops } from ${support('frame-loops.mjs')};
    import { residentPeak } from ${support('resident-peak.mjs')};
    await tl.init({ threads: 1 });
    const result = await (async () => { ${body} })();
    console.log(JSON.stringify({ result, peak: residentPeak() }));`;
  const args = [...options, '--input-type=module', '-e', program];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

describe.runIf(canMeasureResident)('with nothing disposed', () => {
  test('4 GB of frames fit in 1 GB: through a model, eagerly, traced and with awaits', () => {
    const { result, peak } = run('return runFrameLoops(tl, 256)');
    expect(result).toBe(0);
    expect(peak).toBeLessThan(1e9);
  });

  test('strings, small views of large buffers and sparse gradients count too', () => {
    const { result, peak } = run(`
      const text = tl.tensor(['x'.repeat(2 ** 22)]);
      const table = tl.variable(tl.zeros([1024, 1024]));
      const rows = tl.range(0, 1024);
      const optimizer = new tl.optimizers.SGD({ learningRate: 1 });
      for (let i = 0; i < 256; i++) tl.gather(text, [0, 0]);
      for (let i = 0; i < 256; i++) tl.tidy(() => tl.zeros([1024, 1024]).slice('1'));
      for (let i = 0; i < 128; i++) {
        const tape = new tl.GradientTape();
        const loss = tape.record(() => tl.reduceSum(tl.gather(table, rows)));
        optimizer.applyGradients([[tape.gradient(loss, table), table]]);
      }
      return table.slice('5, 5').array();`);
    expect(result).toBe(-128);
    expect(peak).toBeLessThan(1e9);
  });

  test("the program's own ArrayBuffers do not stop spilling", () => {
    const { result } = run(`
      const frame = tl.ones([2 ** 23]);
      const inputs = Array.from({ length: 5 }, () => new ArrayBuffer(2 ** 30));
      for (let i = 0; i < 16; i++) tl.negative(frame);
      return [inputs.length, tl.memory().peakBytes < 2 ** 28];`);
    expect(result).toEqual([5, true]);
  });

  test('a million small tensors and views fit a small heap, and are counted until collected', () => {
    const { result } = run(
      `const x = tl.tensor([1, 2]);
      let sum = x;
      for (let i = 0; i < 500_000; i++) sum = tl.add(sum, tl.identity(x));
      const { numTensors, heapBytes } = tl.memory({ heap: true });
      const total = sum.array();
      sum = undefined;
      for (let i = 0; i < 1000 && tl.memory().numTensors > 1; i++) {
        gc();
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      return [total, numTensors, heapBytes < 64e6, tl.memory().numTensors, x.array()];`,
      ['--expose-gc', '--max-old-space-size=128'],
    );
    expect(result).toEqual([[500_001, 1_000_002], 1_000_001, true, 1, [1, 2]]);
  });

  test('the tensors on a long tape are searched ever more rarely, and spilled after it', () => {
    const { result } = run(`
      // Each search for idle tensors asks for this once.
      const { memoryUsage } = process;
      let numSearches = 0;
      process.memoryUsage = () => (numSearches++, memoryUsage());
      const x = tl.tensor(1);
      const tape = new tl.GradientTape();
      tape.watch(x);
      const searches = [0, 1].map(() => {
        numSearches = 0;
        tape.record(() => { for (let i = 0; i < 120_000; i++) tl.negative(x); });
        return numSearches;
      });
      tape.dispose();
      for (let i = 0; i < 64; i++) tl.zeros([2 ** 20]);
      return [...searches, tl.memory().numBuffers];`);
    const [early, late, numBuffers] = result as number[];
    expect(late).toBeLessThan(early / 2);
    expect(numBuffers).toBeLessThan(64);
  });

  test('what is in use stays put, however large, and however long its cycle', () => {
    const { result } = run(`
      const MB = 2 ** 18;
      const weight = tl.ones([MB]);
      const batches = Array.from({ length: 24 }, (_, i) => tl.fill([8 * MB], i));
      const isAway = (tensor) => {
        const before = tl.memory().numBytes;
        tl.tidy(() => void tl.identity(tensor));
        return tl.memory().numBytes > before;
      };
      isAway(weight);
      return [0, 1, 2, 3].map(() => batches.filter((batch) => {
        const wasAway = isAway(weight) || isAway(batch);
        tl.negative(batch);
        return wasAway;
      }).length);`);
    const [first, , ...later] = result as number[];
    expect(first).toBeGreaterThan(0);
    expect(later).toEqual([0, 0]);
  });
});
