// Updates of large tensors reuse the memory of earlier ones, which must never show.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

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
