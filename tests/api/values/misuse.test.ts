// Mistakes in calling the core functions are named, and never give a result in silence.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';

beforeAll(() => tl.init());

// As JavaScript would call them, with no types in the way.
const loose = tl as unknown as Record<string, (...args: unknown[]) => unknown>;

test.each<[string, unknown[], string]>([
  ['gather', [[[1, 2]], [0], 1], 'options as an object, { axis, batchDims, name }'],
  ['gatherNd', [[1], [0], { batchDims: 1 }], "no option 'batchDims'"],
  ['stridedSlice', [[1], [0], [1], [1], { begin_mask: 1 }], "no option 'begin_mask'"],
  ['tensorStridedSliceUpdate', [[1], [0], [1], [1], [2], 1], 'options as an object'],
  ['tensor', [[1], [1, 1]], 'options as an object, { shape, dtype, name }'],
  ['constant', [[1], { type: 'int64' }], "no option 'type'"],
  ['zeros', [[1], 'int32'], 'options as an object'],
  ['nameScope', ['a'], 'needs a function'],
  ['device', ['a', 1], 'needs a function'],
  ['controlDependencies', [[]], 'needs a function'],
  ['tidy', [], 'needs a function'],
])('%s refuses %j', (name, args, message) => {
  expect(() => loose[name](...args)).toThrow(invalid(message));
});

test('Graph and Session refuse arguments of the wrong kind', () => {
  expect(() => Reflect.construct(tl.Graph, ['node {}'])).toThrow(invalid('fromGraphDef'));
  expect(() => new tl.Session(new tl.Graph(), 'webgpu' as never)).toThrow(invalid('options'));
});
