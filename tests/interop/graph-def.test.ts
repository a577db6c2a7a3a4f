// Real TensorFlow imports the graphs that we export, prints them alike and computes the same.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { fixtureBytes } from '../api/support/fixtures.js';
import { encode, Jobs, toBase64 } from './support/tensorflow.js';

interface Case {
  graph: tl.Graph;
  fetches: string[];
  feeds: Record<string, tl.PlainValue>;
}

const NUMERIC_DTYPES = `float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32
  uint64 complex64 complex128`.split(/\s+/) as tl.DType[];

function built(feeds: Case['feeds'], build: () => tl.Tensor[]): Case {
  const graph = new tl.Graph();
  return { graph, feeds, fetches: graph.asDefault(build).map((tensor) => tensor.name) };
}

function reexported(file: string, fetch: string, feeds: Case['feeds']): Case {
  return { graph: tl.Graph.fromGraphDef(fixtureBytes(`graphs/${file}`)), fetches: [fetch], feeds };
}

const CASES: Record<string, () => Case> = {
  'constants of every dtype': () =>
    built({}, () => [
      ...NUMERIC_DTYPES.flatMap((dtype) => [
        tl.constant([1, 100], { dtype }),
        tl.constant(7, { dtype }),
        tl.constant([], { dtype }),
        tl.ones([2, 3], { dtype }),
      ]),
      ...[[true, false], true, ['é"\n', ''], 'text'].map((value) => tl.constant(value)),
      ...[-0, 0.1, 1e-30, -Infinity].map((value) => tl.constant(value, { dtype: 'float32' })),
      tl.constant(2n ** 64n - 1n, { dtype: 'uint64' }),
      tl.constant({ re: 0.1, im: -2 }),
    ]),
  'gathers and slices': () =>
    built({ 'row_ids:0': [2, 0] }, () => {
      const ids = tl.placeholder('int32', { shape: [null], name: 'row ids' });
      const table = tl.constant([1, 2, 3, 4, 5, 6], { shape: [3, 2], dtype: 'float32' });
      const rows = tl.gather(table, ids);
      return [
        tl.gatherNd(table, [[1, 1]]),
        rows.slice('::-1, newaxis, ..., 0'),
        rows.withSlice(':, -1', 0),
        tl.tensorStridedSliceUpdate(table, [1], [3], [1], rows),
        tl.convertToTensor(new tl.IndexedSlices(rows, ids, [4, 2])),
      ];
    }),
  'scopes, devices and control dependencies': () =>
    built({ 'x:0': [1, 2, 3, 4] }, () => {
      const [a, b] = tl.split(tl.placeholder('float32', { name: 'x' }), 2);
      const product = tl.nameScope('layer', () => tl.device('/device:CPU:0', () => tl.mul(b, 3)));
      return [tl.controlDependencies([product], () => tl.add(a, b)), product];
    }),
  'the sparse gradient of a loop': () =>
    built({ 'long:0': 3, 'empty:0': 0 }, () =>
      ['long', 'empty'].map((name) => {
        const count = tl.placeholder('int32', { shape: [], name });
        const table = tl.constant([1, 2, 3, 4, 5, 6], { shape: [3, 2], dtype: 'float32' });
        const [, product] = tl.whileLoop(
          (i) => tl.less(i, count),
          (i, y) => [tl.add(i, 1), tl.mul(y, tl.gather(table, i))],
          [0, tl.ones([2])],
        );
        return tl.convertToTensor(tl.gradients(product, table)[0]!);
      }),
    ),
  'a frozen model': () => reexported('embedding_classifier.pb', 'embedded:0', { 'ids:0': [4] }),
  'loops of frames': () => reexported('collatz_v1.pb', 'total:0', { 'start:0': 9 }),
  'loops of functions': () => reexported('collatz_v2.pb', 'total:0', { 'start:0': 9 }),
};

let cases: Case[];
let answers: (() => { fromBinary: unknown; fromText: unknown; printed: string })[];

beforeAll(async () => {
  await tl.init();
  cases = Object.values(CASES).map((make) => make());
  const jobs = new Jobs();
  answers = cases.map(({ graph, ...run }) =>
    jobs.add('import_graph', { binary: toBase64(graph.toGraphDef()), text: String(graph), ...run }),
  );
  jobs.run();
});

describe.each(Object.keys(CASES).map((name, index) => [name, index] as const))('%s', (_, index) => {
  test.each(['fromBinary', 'fromText'] as const)('gives the same bytes %s', async (form) => {
    const { graph, fetches, feeds } = cases[index];
    const ours = await Promise.all(new tl.Session(graph).run(fetches, feeds).map(encode));
    expect(ours).toEqual(answers[index]()[form]);
  });

  test('prints the same', () => {
    expect(String(cases[index].graph)).toBe(answers[index]().printed);
  });
});
