// The order in which a release build stores its functions.
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';

import { expect, test } from 'vitest';

import { similarOrder } from '../../scripts/build/similar-order.mjs';

const noise = (seed, outputLength) =>
  createHash('shake128', { outputLength }).update(`${seed}`).digest();
const gzippedSize = (strings) => gzipSync(Buffer.concat(strings)).length;

test('strings that are too far apart for gzip are brought together', () => {
  const strings = Array.from({ length: 200 }, (_, i) =>
    Buffer.concat([noise(i % 50, 1000), noise(`own ${i}`, 20)]),
  );
  const ordered = similarOrder(strings).map((index) => strings[index]);
  expect(gzippedSize(ordered)).toBeLessThan(0.3 * gzippedSize(strings));
});

test('every string comes once, whether empty, repeated or longer than the window', () => {
  const strings = [noise(0, 0), noise(1, 40_000), noise(2, 3), noise(3, 99), noise(3, 99)];
  expect(similarOrder(strings).sort()).toEqual([0, 1, 2, 3, 4]);
  expect(similarOrder([])).toEqual([]);
});
