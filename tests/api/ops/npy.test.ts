// tl.io's .npy files, against those that scripts/tensorflow/make_npy_fixtures.py had NumPy write.
// The command line's tests go through every dtype and every kind of damage.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';

beforeAll(() => tl.init());

const npy = (name: string) => new Uint8Array(fixtureBytes(`npy/${name}.npy`));

test('reads the other byte order without changing the file, and writes what NumPy does', async () => {
  const file = npy('float32-big-endian');
  expect(await tl.io.encodeNpy(tl.io.decodeNpy(file.buffer))).toEqual(npy('float32'));
  expect(file).toEqual(npy('float32-big-endian'));
});

test('converts to the dtype that is asked for, if the values fit', () => {
  const wide = tl.io.decodeNpy(npy('ids'));
  const narrow = tl.io.decodeNpy(npy('ids'), { dtype: 'int32' });
  expect([wide.dtype, narrow.dtype]).toEqual(['int64', 'int32']);
  expect(narrow.toJSON()).toEqual(wide.toJSON());
  expect(() => tl.io.decodeNpy(npy('extremes'), { dtype: 'int32' })).toThrow(invalid('to int32'));
});

test('gives an eager tensor while a graph is built', () => {
  using graph = new tl.Graph();
  expect(graph.asDefault(() => tl.io.decodeNpy(npy('fortran'))).isSymbolic).toBe(false);
});

test('names what it cannot take', async () => {
  expect(() => tl.io.decodeNpy('x.npy' as never)).toThrow(invalid("needs a file's bytes"));
  await expect(tl.io.encodeNpy([1] as never)).rejects.toThrow(invalid('needs a tensor'));
  const handle = tl.rawOps.VarHandleOp({ dtype: 'float32', shape: [] });
  await expect(tl.io.encodeNpy(handle)).rejects.toThrow(invalid('resource'));
});
