// The limits in docs/limits.md: past one, the refusal is clear and the runtime carries on.

import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureBytes, fixtureText } from '../support/fixtures.js';

const exhausted = (text: string | RegExp) => refusal('RESOURCE_EXHAUSTED', text);
const runText = (text: string, fetch: string) =>
  new tl.Session(tl.Graph.fromGraphDef(text)).run(fetch);

beforeAll(() => tl.init());
afterEach(() => expect(tl.add([1], [2]).array()).toEqual([3]));

test('a file above 2 GiB is refused unread', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tensorloom-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'huge.pb');
  writeFileSync(file, '');
  truncateSync(file, 2 ** 31);
  let loaded = 0;
  const loading = tl.loadModel(file, { onProgress: (progress) => (loaded = progress.loaded) });
  await expect(loading).rejects.toThrow(exhausted(/huge\.pb is above the limit/));
  expect(loaded).toBe(0);
});

test('rank', () => {
  expect(tl.zeros(Array(254).fill(1)).rank).toBe(254);
  expect(() => tl.zeros(Array(255).fill(1))).toThrow(invalid('254'));
  expect(() => tl.expandDims(tl.zeros(Array(254).fill(1)), 0)).toThrow(invalid('254'));
  const endless: unknown[] = [];
  endless.push(endless);
  expect(() => tl.tensor(endless as number[])).toThrow(invalid('254'));
});

describe('attributes nested in one another', () => {
  const nested = (depth: number) =>
    `node { name: "a" op: "NoOp" ${'attr { key: "_f" value { func { name: "f" '.repeat(depth)}${'}}}'.repeat(depth)} }`;

  test('load as deep as real graphs go', () => {
    expect(tl.Graph.fromGraphDef(nested(10)).operations).toHaveLength(1);
  });

  test.each([40, 100_000])('are refused %i deep', (depth) => {
    expect(() => tl.Graph.fromGraphDef(nested(depth))).toThrow(invalid());
  });
});

test('a function that calls itself for ever', () => {
  const call =
    'op: "PartitionedCall" attr { key: "f" value { func { name: "f" } } } attr { key: "Tin" value { list {} } } attr { key: "Tout" value { list { type: DT_FLOAT } } }';
  const text = `node { name: "y" ${call} } library { function {
    signature { name: "f" output_arg { name: "out" type: DT_FLOAT } }
    node_def { name: "again" ${call} } ret { key: "out" value: "again:output:0" } } }`;
  expect(() => runText(text, 'y')).toThrow(exhausted('nested more than 10000 deep'));
});

test('a small Const that would expand past 1 GiB stops only the runs that need it', () => {
  const constant = (name: string, size: number) => `node { name: "${name}" op: "Const"
    attr { key: "dtype" value { type: DT_FLOAT } }
    attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: ${size} } } float_val: 7 } } } }`;
  const text = constant('small', 2) + constant('huge', 2 ** 28 + 1);
  expect(runText(text, 'small')!.array()).toEqual([7, 7]);
  expect(() => runText(text, 'huge')).toThrow(exhausted(/may expand to 1073741824 bytes.*'huge'/));
  expect(tl.memory().peakBytes).toBeLessThan(2 ** 20);
});

describe.each(['v1', 'v2'])('an endless loop of control flow %s', (generation) => {
  const bytes = fixtureBytes(`graphs/collatz_${generation}.pb`);
  const [start, steps] = JSON.parse(fixtureText('graphs/collatz.json'))[generation].at(-1);
  const late = refusal('DEADLINE_EXCEEDED', 'timeoutInMs of 20');

  test('ends at its deadline, and the session carries on', async () => {
    using session = new tl.Session(tl.Graph.fromGraphDef(bytes));
    // Zero is even, and stays zero.
    expect(() => session.run('steps:0', { start: 0 }, { timeoutInMs: 20 })).toThrow(late);
    await expect(session.runAsync('steps:0', { start: 0 }, { timeoutInMs: 20 })).rejects.toThrow(
      late,
    );
    expect(session.run('steps:0', { start }, { timeoutInMs: 60_000 }).array()).toBe(steps);
    expect(() => session.run('steps:0', { start }, { timeoutInMs: -1 })).toThrow(
      invalid('timeoutInMs'),
    );
  });

  test('ends in a model too, or when it is aborted', async () => {
    using model = await tl.loadModel(bytes);
    const outputs = 'steps:0';
    expect(() => model.run({ start: 0 }, { outputs, timeoutInMs: 20 })).toThrow(late);
    const running = model.runAsync({ start: 0 }, { outputs, signal: AbortSignal.timeout(20) });
    await expect(running).rejects.toThrow(refusal('CANCELLED'));
  });

  test.runIf(generation === 'v2')('ends under a tape too', async () => {
    using model = await tl.loadModel(bytes);
    using tape = new tl.GradientTape({ persistent: true });
    const run = (value: number, limits: tl.RunOptions) =>
      tape.record(() => {
        const fed = tl.tensor(value, { dtype: model.graph.tensor('start:0').dtype });
        tape.watch(fed);
        return model.run({ start: fed }, { outputs: 'steps:0', ...limits })['steps:0'].array();
      });
    expect(() => run(0, { timeoutInMs: 20 })).toThrow(refusal('DEADLINE_EXCEEDED'));
    expect(() => run(0, { signal: AbortSignal.abort() })).toThrow(refusal('CANCELLED'));
    expect(run(start, { timeoutInMs: 60_000 })).toBe(steps);
  });

  test('in an initializer ends when the load is aborted', async () => {
    const graph = tl.Graph.fromGraphDef(bytes);
    const text = String(graph).replace(/node \{\n {2}name: "start"[^]*?\n\}/, '');
    const zero = new tl.Graph().asDefault(
      () => tl.constant(0, { dtype: graph.tensor('start:0').dtype, name: 'start' }).op,
    );
    const source = `node { ${zero} } node { name: "init_all_tables" op: "NoOp" input: "^steps" } ${text}`;
    const loading = tl.loadModel(new TextEncoder().encode(source), {
      signal: AbortSignal.timeout(500),
    });
    await expect(loading).rejects.toThrow(refusal('CANCELLED'));
  });
});
