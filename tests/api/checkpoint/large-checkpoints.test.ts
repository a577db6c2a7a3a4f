// With over half of the memory in use, a restore waits outside it and overwrites variables in place.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { range } from '../support/indexing.js';
import { serveFiles } from '../support/model-server.js';
import {
  batchAt,
  embeddingRun,
  expectTableToUndoRestore,
  savedFixture,
  scratchFolder,
} from '../support/saving.js';
import { skipWaits } from '../support/waits.js';

const DATA = 'ckpt.data-00000-of-00001';
// Over 2 ** 31 bytes.
const HUGE = 540_000_000;

let huge: tl.Variable;

beforeAll(async () => {
  await tl.init();
  huge = tl.variable(() => tl.ones([HUGE]), { name: 'huge' });
});

const zerosLike = ({ shape, dtype }: tl.Tensor) =>
  tl.variable(() => tl.zeros(shape as number[], { dtype }));

test("every dtype is restored, and TensorFlow's partitioned variables", async () => {
  const source = savedFixture('tensorflow/dtypes');
  const saved = [...(await tl.readCheckpoint(source))];
  const state = Object.fromEntries(saved.map(([key, value]) => [key, zerosLike(value)]));
  await tl.restoreCheckpoint(source, state);
  for (const [key, value] of saved) expect(state[key].array(), key).toEqual(value.array());
});

test('tensors of any size are restored, with no room taken for a copy', async () => {
  const saved = [0, 1, 70_001, 5, 300_000, 0, 65_536].map((size, i) => tl.range(i, i + size));
  const keyed = (items: tl.Variable[]) => Object.fromEntries(items.entries());
  const files = await tl.saveCheckpoint(keyed(saved.map((value) => tl.variable(value))));
  const { url } = await serveFiles(files);
  for (const source of [files, `${url}/`]) {
    const state = keyed(saved.map(zerosLike));
    // What is passed over lies between the others.
    delete state[3];
    const before = tl.memory().numBytes;
    const onProgress = () => expect(tl.memory().numBytes).toBeLessThanOrEqual(before);
    await tl.restoreCheckpoint(source, state, { onProgress });
    for (const [key, restored] of Object.entries(state)) {
      expect(tl.reduceAll(tl.equal(restored, saved[Number(key)])).array(), key).toBe(true);
    }
  }
});

test('what holds an old value keeps it, and a traced function sees the new one', async () => {
  const files = await tl.saveCheckpoint({ w: tl.variable([[3, 4]]) });
  const w = tl.variable(() => [[1, 2]]);
  const scaled = tl.trace((x: tl.Tensor) => tl.matmul(x, tl.mul(w, 10)));
  expect(scaled(tl.ones([1, 1])).array()).toEqual([[10, 20]]);
  const [read, twin] = [w.read(), tl.variable(w)];
  await tl.restoreCheckpoint(files, { w });
  expect([w.array(), read.array(), twin.array()]).toEqual([[[3, 4]], [[1, 2]], [[1, 2]]]);
  expect(scaled(tl.ones([1, 1])).array()).toEqual([[30, 40]]);
});

test.each([0, 2])('a run that was saved after %i steps continues bit for bit', async (steps) => {
  const [run, fresh] = [0, 5].map((phase) => embeddingRun(new tl.optimizers.Adagrad(), phase));
  const train = ({ step }: typeof run, count: number) =>
    range(count).map((i) => step(batchAt(i)).array());
  train(run, steps);
  const files = await tl.saveCheckpoint(run.state);
  const losses = train(run, 3);
  for (const each of [run, fresh]) {
    await tl.restoreCheckpoint(files, each.state);
    expect(train(each, 3)).toEqual(losses);
  }
});

describe('a restore that fails at its last byte changes nothing', () => {
  const make = (value: number) => ({
    a: tl.variable(() => tl.fill([3], value)),
    b: tl.variable(() => tl.fill([200_000], value)),
  });

  async function expectRefused(source: tl.FileSource, error: Error, options = {}) {
    const state = make(1);
    await expect(tl.restoreCheckpoint(source, state, options)).rejects.toThrow(error);
    expect([tl.reduceMax(state.a).array(), tl.reduceMax(state.b).array()]).toEqual([1, 1]);
  }

  test('when it is wrong, or missing', async () => {
    const files = await tl.saveCheckpoint(make(2));
    const data = files.get(DATA)!;
    await expectRefused(files.set(DATA, data.with(-1, 0)), refusal('DATA_LOSS', /'b'.*checksum/));
    await expectRefused(files.set(DATA, data.subarray(0, -1)), refusal('DATA_LOSS', 'cut off'));
  });

  test('when the server hangs up', async () => {
    skipWaits();
    const files = await tl.saveCheckpoint(make(2));
    const { url } = await serveFiles(files, 'model', (name, response) => {
      if (name !== DATA) return false;
      response.write(files.get(DATA)!.subarray(0, -1), () => response.destroy());
      return true;
    });
    await expectRefused(`${url}/ckpt`, refusal('UNAVAILABLE', DATA));
  });

  test('when it is cancelled', async () => {
    const stop = new AbortController();
    await expectRefused(await tl.saveCheckpoint(make(2)), refusal('CANCELLED'), {
      signal: stop.signal,
      onProgress: ({ file }: tl.LoadProgress) => file === DATA && stop.abort(),
    });
  });

  test('when a table refuses its contents', expectTableToUndoRestore);
});

// Last, since it disposes the variable.
test('one tensor of over 2 GiB restores, unless its old value must stay, and loads', async () => {
  const first = tl.variable(1, { name: 'first' });
  const inputSignature = [{ name: 'at', dtype: 'int32', shape: [null] }] as const;
  const pick = tl.trace((at: tl.Tensor) => ({ y: tl.mul(tl.gather(huge, at), first) }), {
    inputSignature,
  });
  const ends = [0, HUGE - 1];
  const folder = scratchFolder();
  huge.assignSlice('-1', 2);
  await tl.saveModel(folder, pick);
  huge.assignSlice('-1', 3);
  first.assign(10);

  const twin = tl.tidy(() => tl.variable(huge));
  await expect(tl.restoreCheckpoint(folder, { first, huge })).rejects.toThrow(
    refusal('RESOURCE_EXHAUSTED'),
  );
  expect(pick(tl.tensor(ends, { dtype: 'int32' })).y.array()).toEqual([10, 30]);
  twin.dispose();

  // A tensor can be spilled, which a variable cannot.
  const old = huge.read();
  await tl.restoreCheckpoint(folder, { first, huge });
  expect(pick(tl.tensor(ends, { dtype: 'int32' })).y.array()).toEqual([1, 2]);

  huge.dispose();
  expect(tl.gather(old, ends).array()).toEqual([1, 3]);
  old.dispose();
  using model = await tl.loadModel(folder);
  expect(model.run({ at: ends }).y.array()).toEqual([1, 2]);
}, 400_000);
