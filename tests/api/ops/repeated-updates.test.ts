// Repeated slice updates: no tensor ever changes, yet variables and traced loops copy nothing.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

const [ROWS, COLUMNS] = [128, 160];

test('any mix of updates, writes in place and disposals gives the right values', () => {
  let seed = 1;
  const random = (limit: number) => (seed = (seed * 48271) % (2 ** 31 - 1)) % limit;
  const live = [{ tensor: tl.zeros([ROWS, COLUMNS]), expected: new Float32Array(ROWS * COLUMNS) }];

  for (let step = 1; step <= 1500; step++) {
    const source = live[random(live.length)];
    const expected = source.expected.slice();
    const [row, column] = [1 + random(ROWS - 1), random(COLUMNS)];
    // Negative strides make the slice reach both ways from its first element.
    let tensor = source.tensor.withSlice(`${row}::-${row}, ${column}:`, step);
    if (random(4) > 0) {
      tensor.dispose();
      tensor = source.tensor.withSlice(`${row}, ${column}::-1`, step);
      expected.fill(step, row * COLUMNS, row * COLUMNS + column + 1);
    } else {
      for (const at of [row, 0]) expected.fill(step, at * COLUMNS + column, (at + 1) * COLUMNS);
    }
    if (random(5) === 0) {
      // The variable becomes the only holder of the buffer, and writes to it.
      using variable = tl.variable(tensor);
      tensor.dispose();
      variable.assignSlice('0, 0', -step);
      expected[0] = -step;
      tensor = variable.read();
    }
    live.push({ tensor, expected });
    for (const each of live) {
      const bytes = Buffer.from((each.tensor.data() as Float32Array).buffer);
      expect(bytes.equals(Buffer.from(each.expected.buffer)), `step ${step}`).toBe(true);
    }
    while (live.length > 1 + random(3)) live.splice(random(live.length), 1)[0].tensor.dispose();
  }
});

describe('two caches that are updated in turn', () => {
  const BYTES = ROWS * COLUMNS * 4;
  const STEPS = Array.from({ length: ROWS }, (_, step) => step + 1);
  const newCache = () => tl.zeros([ROWS, COLUMNS]);

  /** How many blocks of a cache's size `run` adds at its peak. */
  function copiesMadeBy(run: () => void): number {
    const { peakBytes, numBytes } = tl.memory();
    // Lifts the present use to the peak, so that any copy would show.
    using _ballast = tl.zeros([Math.ceil((peakBytes - numBytes) / 4)]);
    run();
    return Math.round((tl.memory().peakBytes - peakBytes) / BYTES);
  }

  function expectFilled(keys: tl.Operand, values: tl.Operand) {
    const filled = (sign: number) => STEPS.map((step) => Array(COLUMNS).fill(sign * step));
    expect(tl.tidy(() => tl.identity(keys).array())).toEqual(filled(1));
    expect(tl.tidy(() => tl.identity(values).array())).toEqual(filled(-1));
  }

  test('are not copied as variables, even if they are read between updates', () => {
    using keys = tl.tidy(() => tl.variable(newCache()));
    using values = tl.tidy(() => tl.variable(newCache()));
    const fill = () => {
      for (const step of STEPS) {
        keys.assignSlice(`${step - 1}`, step);
        values.assignSlice(`${step - 1}`, -step);
        expect(
          tl.tidy(
            () =>
              keys
                .read()
                .slice(`${step - 1}`)
                .data()[0],
          ),
        ).toBe(step);
      }
    };
    expect(copiesMadeBy(fill)).toBe(0);
    expectFilled(keys, values);
  });

  test('are copied by a traced loop only to keep its arguments', () => {
    const withRow = (cache: tl.Tensor, row: tl.Tensor, value: tl.Tensor) => {
      const [begin, end] = [row, tl.add(row, 1)].map((each) => tl.reshape(each, [1]));
      return tl.tensorStridedSliceUpdate(cache, begin, end, [1], value, { broadcast: true });
    };
    using fill = tl.trace((keys: tl.Tensor, values: tl.Tensor) =>
      tl.whileLoop(
        (row) => tl.less(row, ROWS),
        (row, keys, values) => {
          const step = tl.cast(tl.add(row, 1), 'float32');
          return [tl.add(row, 1), withRow(keys, row, step), withRow(values, row, tl.mul(step, -1))];
        },
        [0, keys, values],
      ),
    );
    tl.tidy(() => {
      const [keys, values] = [newCache(), newCache()];
      let results: tl.Tensor[] = [];
      // The two results. A copy in any later step would be a third block.
      expect(copiesMadeBy(() => (results = fill(keys, values)))).toBe(2);
      expectFilled(results[1], results[2]);
      expect([keys, values].map((cache) => tl.reduceMax(tl.abs(cache)).array())).toEqual([0, 0]);
    });
  });

  test('are copied by an eager update', () => {
    using cache = newCache();
    expect(copiesMadeBy(() => cache.withSlice('0', 1).dispose())).toBe(1);
  });
});
