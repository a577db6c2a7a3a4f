// A float16 or bfloat16 variable trains as a float32 one does that is rounded after each step.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { range } from '../support/indexing.js';
import { expectNear, MODES, readCases, wave } from '../support/training.js';

beforeAll(() => tl.init());

type Case = { name: 'Adam'; options: tl.optimizers.AdamOptions };

const HALVES = ['float16', 'bfloat16'] as const;
const numbers = (x: tl.Tensor | tl.Variable) => Array.from(x.data() as Float32Array);

describe.each(MODES)('%s', (_, prepare) => {
  describe.each(HALVES)('a %s variable', (dtype) => {
    const round = (x: tl.Operand) => tl.cast(tl.cast(x, dtype), 'float32');

    describe.each(readCases<Case>('optimizers'))(
      'under $name with $options',
      ({ name, options }) => {
        test.each(['dense', 'sparse', 'lazy'])('follows float32 for %s steps', (kind) => {
          const train = (own: tl.DType) => {
            const settings = { ...options, learningRate: 0.0625, lazy: kind === 'lazy' };
            const optimizer = new tl.optimizers[name](settings);
            const table = tl.variable(tl.cast(round(wave([3, 4], 0)), own));
            const step = prepare((values, indices) => {
              const gradient = kind === 'dense' ? values : new tl.IndexedSlices(values, indices);
              optimizer.applyGradients([[gradient, table]]);
            });
            for (const i of range(8)) {
              // In float16, the square of the first is zero and that of the last is infinite.
              const values = round(tl.mul(wave([3, 4], i), [1e-4, 0.1, 1, 400]));
              step(tl.cast(values, own), tl.constant([i % 3, 1, i % 3]));
              table.assign(tl.cast(round(table), own));
            }
            return [table, ...optimizer.variables.slice(2)];
          };
          const [[table, ...slots], [expected, ...expectedSlots]] = [
            train(dtype),
            train('float32'),
          ];
          expect([table.dtype, numbers(table)]).toEqual([dtype, numbers(expected)]);
          slots.forEach((slot, i) => {
            expect(slot.dtype).toBe('float32');
            expectNear(slot, numbers(expectedSlots[i]), 1e-5);
          });
        });
      },
    );

    test("takes Adam's first step whatever the gradient's size", () => {
      using adam = new tl.optimizers.Adam({ learningRate: 0.25 });
      using v = tl.variable([1, 1, 1, 1], { dtype });
      prepare(() => adam.applyGradients([[[0, 0.01, -1, 1000], v]]))();
      expect(v.array()).toEqual([1, 0.75, 1.25, 0.75]);
    });

    test('sums repeated rows, and takes its rate, in float32', () => {
      using sgd = new tl.optimizers.SGD({ learningRate: () => 2 ** -30 });
      using v = tl.variable([0], { dtype });
      const rows = () =>
        new tl.IndexedSlices(tl.fill([4096], 256, { dtype }), tl.zeros([4096], { dtype: 'int32' }));
      prepare(() => sgd.applyGradients([[rows(), v]]))();
      expect(v.array()).toEqual([-(2 ** -10)]);
    });

    test('is left as it was by a step that fails', () => {
      using adam = new tl.optimizers.AdamW({ learningRate: 0.5 });
      using v = tl.variable([1, 2], { dtype });
      const step = prepare((indices) =>
        adam.applyGradients([[new tl.IndexedSlices(tl.ones([2], { dtype }), indices), v]]),
      );
      expect(() => step(tl.constant([0, 2]))).toThrow('indices[1] = 2 is not in [0, 2)');
      const state = [v, adam.iterations, ...adam.variables.slice(2)].map((each) => each.array());
      expect(state).toEqual([[1, 2], 0n, [0, 0], [0, 0]]);
    });
  });
});

test.each(HALVES)('clipping %s sums and scales in float32', (dtype) => {
  const large = tl.fill([4], 2 ** 15, { dtype });
  const rows = new tl.IndexedSlices(large, [0, 0, 0, 0], [1]);
  expect(tl.globalNorm([rows]).array()).toBe(2 ** 17);
  expect(tl.clipByNorm(large, 2 ** -10).array()).toEqual(Array(4).fill(2 ** -11));
  const { values } = tl.clipByGlobalNorm([rows], 2 ** -10).clipped[0] as tl.IndexedSlices;
  expect([values.dtype, values.array()]).toEqual([dtype, [2 ** -10]]);
});
