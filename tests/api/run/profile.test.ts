// The profiler: which nodes it sees, its table and its trace.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';

beforeAll(() => tl.init());

function productSession(): tl.Session {
  const graph = new tl.Graph();
  graph.asDefault(() => {
    const x = tl.placeholder('float32', { shape: [null, null], name: 'x' });
    tl.reduceSum(tl.matmul(x, x, { name: 'product' }), { axis: 0, name: 'sum' });
  });
  return new tl.Session(graph);
}

const counts = ({ nodes }: tl.Profile) => Object.fromEntries(nodes.map((n) => [n.name, n.calls]));

test('reports the calls, time and memory of each node, slowest first', async () => {
  using session = productSession();
  const [small, large] = [tl.ones([2, 2]), tl.ones([300, 300])];
  const profile = await tl.profile(() => {
    session.run('sum', { x: large });
    return session.run('sum:0', { x: small });
  });
  expect(profile.result.array()).toEqual([4, 4]);
  expect(profile.nodes).toMatchObject([
    { name: 'product', op: 'MatMul', calls: 2, bytes: 360000 },
    { name: 'sum', op: 'Sum', calls: 2, bytes: 1200 },
  ]);
  expect(profile.nodes[0].milliseconds).toBeGreaterThan(0);
  expect(profile.nodes[0].milliseconds).toBeLessThan(profile.milliseconds);
  expect(profile.peakBytes).toBeGreaterThanOrEqual(720000);
});

test('waits for an asynchronous function, and sees eager ops', async () => {
  using session = productSession();
  const x = tl.ones([2, 2]);
  const profile = await tl.profile(async () => tl.square(await session.runAsync('sum:0', { x })));
  expect(profile.result.array()).toEqual([16, 16]);
  expect(counts(profile)).toEqual({ product: 1, sum: 1, Square: 1 });
});

test('profiles may nest, and each stops with its function', async () => {
  const x = tl.ones([2]);
  const outer = await tl.profile(() => {
    const inner = tl.profile(() => tl.square(x));
    tl.exp(x);
    return inner;
  });
  expect(counts(outer)).toEqual({ Square: 1, Exp: 1 });
  expect(counts(outer.result)).toEqual({ Square: 1 });
});

test('passes on an error, and works afterwards', async () => {
  const x = tl.ones([2]);
  await expect(tl.profile(() => tl.matmul(x, x))).rejects.toThrow(invalid('MatMul'));
  await expect(tl.profile(3 as never)).rejects.toThrow(invalid('profile'));
  expect(counts(await tl.profile(() => tl.square(x)))).toEqual({ Square: 1 });
});

test('prints a table, and writes a trace in the order of the calls', async () => {
  using session = productSession();
  const x = tl.ones([300, 300]);
  const profile = await tl.profile(() => session.run('sum', { x }));
  const lines = String(profile).split('\n');
  expect(lines[0]).toMatch(/^ *ms +share +calls +output +op +node$/);
  expect(lines[1]).toMatch(/^ *[\d.]+ +[\d.]+% +1 +360\.0 kB +MatMul +product$/);
  expect(lines[3]).toMatch(/ms in nodes, of [\d.]+ ms; peak memory/);

  type Event = { ph: string; name: string; ts: number; dur: number };
  const { traceEvents } = JSON.parse(profile.toChromeTrace()) as { traceEvents: Event[] };
  const [product, sum] = traceEvents.filter(({ ph }) => ph === 'X');
  expect([product.name, sum.name]).toEqual(['product', 'sum']);
  expect(product.dur).toBeCloseTo(profile.nodes[0].milliseconds * 1000);
  expect(sum.ts).toBeGreaterThanOrEqual(product.ts + product.dur - 1e-3);
  expect(traceEvents.filter(({ ph }) => ph === 'C')).toHaveLength(2);
});

test('names a node in a loop or a branch by the way that leads to it', async () => {
  using model = await tl.loadModel(fixtureBytes('graphs/collatz_v2.pb'));
  // From 6 the sequence halves six times and triples twice. From 1 to 6 it takes 23 steps in all.
  expect(counts(await tl.profile(() => model.run({ 'start:0': 6 })))).toMatchObject({
    'while/cond/NotEqual': 9,
    'while/body/mod': 8,
    'while/body/cond/else_branch/mul': 2,
    'while_1/body/while/body/mod': 23,
  });
});
