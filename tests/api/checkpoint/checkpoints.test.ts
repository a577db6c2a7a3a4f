import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureText } from '../support/fixtures.js';
import { range } from '../support/indexing.js';
import { callsOf, expectCall, MODELS } from '../support/models.js';
import {
  batchAt,
  embeddingRun,
  expectTableToUndoRestore,
  savedFixture,
} from '../support/saving.js';

const { SGD, Adagrad, RMSProp, Adam, AdamW, schedules } = tl.optimizers;
const DATA = 'ckpt.data-00000-of-00001';

type Run = ReturnType<typeof embeddingRun>;

const misfit = (text: string | RegExp) => refusal('FAILED_PRECONDITION', text);
const train = ({ step }: Run, from: number, to: number) =>
  range(to - from).map((i) => step(batchAt(from + i)).array());
const valuesOf = ({ state: { table, kernel, optimizer } }: Run) =>
  [table, kernel, ...optimizer.variables].map((each) => each.data());

beforeAll(() => tl.init());

describe('a restored run continues bit for bit', () => {
  test.each(
    Object.entries({
      SGD: () => new SGD({ learningRate: 0.1 }),
      momentum: () => new SGD({ learningRate: 0.1, momentum: 0.9 }),
      Adagrad: () => new Adagrad({ learningRate: 0.1 }),
      RMSProp: () => new RMSProp({ momentum: 0.5, centered: true }),
      Adam: () => new Adam({ amsgrad: true }),
      'AdamW on a schedule': () => new AdamW({ learningRate: schedules.cosineDecay(0.1, 8) }),
    }),
  )('%s', async (_, make) => {
    const [first, second] = [embeddingRun(make()), embeddingRun(make(), 5)];
    train(first, 0, 4);
    await tl.restoreCheckpoint(await tl.saveCheckpoint(first.state), second.state);
    expect(train(second, 4, 8)).toEqual(train(first, 4, 8));
    expect(valuesOf(second)).toEqual(valuesOf(first));
  });

  test('from before the first step, which empties slots that were made since', async () => {
    const run = embeddingRun(new Adagrad({ learningRate: 0.1 }));
    const files = await tl.saveCheckpoint(run.state);
    const losses = train(run, 0, 3);
    await tl.restoreCheckpoint(files, run.state);
    expect(train(run, 0, 3)).toEqual(losses);
  });

  test('in a step that was traced before the restore', async () => {
    const run = embeddingRun(new Adam({ learningRate: 0.1 }));
    const step = tl.trace(run.step, { inputSignature: [{ dtype: 'int32', shape: [null] }] });
    train({ ...run, step }, 0, 2);
    const files = await tl.saveCheckpoint(run.state);
    const losses = train({ ...run, step }, 2, 5);
    await tl.restoreCheckpoint(files, run.state);
    expect(train({ ...run, step }, 2, 5)).toEqual(losses);
  });
});

test('saves the values at the call, while training goes on', async () => {
  const weights = tl.variable([1, 2], { name: 'w' });
  const saving = tl.saveCheckpoint(weights);
  weights.assignAdd([10, 10]);
  expect((await tl.readCheckpoint(await saving)).get('w')!.array()).toEqual([1, 2]);
});

test('keys come from objects, and otherwise from names', async () => {
  const [a, b, c] = range(3).map((i) => tl.variable([i], { name: 'v' }));
  const optimizer = new Adagrad();
  optimizer.build([a]);
  const files = await tl.saveCheckpoint({ net: { first: a, rest: [b, c] }, opt: optimizer });
  expect((await tl.listCheckpoint(files)).map(({ name }) => name)).toEqual([
    'net/first',
    'net/rest/v',
    'net/rest/v_1',
    'opt/iteration',
    'opt/learning_rate',
    'opt/net/first/accumulator',
  ]);
});

describe('things that only their order tells apart', () => {
  const variables = (names: (string | undefined)[], first = 1) =>
    names.map((name, index) => tl.variable(first + index, { name }));
  const arrays = (some: tl.Variable[]) => some.map((each) => each.array());

  test.each([undefined, 'kernel'])('variables called %s are restored all or none', async (name) => {
    const files = await tl.saveCheckpoint({ net: variables([name, name, name]) });
    for (const count of [1, 2, 4]) {
      const net = variables(Array(count).fill(name), 10);
      await expect(tl.restoreCheckpoint(files, { net })).rejects.toThrow(misfit(/'net\/\w+_\d'/));
      expect(net[0].array()).toBe(10);
    }
    const net = variables([name, name, name], 10);
    await tl.restoreCheckpoint(files, { net });
    expect(arrays(net)).toEqual([1, 2, 3]);
    expect((await tl.readCheckpoint(files)).size).toBe(3);
  });

  test('one of them can be chosen by its key', async () => {
    const [files, [b]] = [
      await tl.saveCheckpoint(variables([undefined, undefined])),
      variables(['b']),
    ];
    for (const [key, value] of Object.entries({ Variable_1: 2, Variable: 1 })) {
      await tl.restoreCheckpoint(files, { [key]: b });
      expect(b.array()).toBe(value);
    }
  });

  test('variables with names of their own can be restored in part', async () => {
    const files = await tl.saveCheckpoint(variables(['dense', 'dense_1', undefined, undefined]));
    const some = variables(['dense'], 10);
    await tl.restoreCheckpoint(files, some);
    expect(arrays(some)).toEqual([1]);
  });

  test('optimizers and models are counted too', async () => {
    const load = () => tl.loadModel(savedFixture('tensorflow/linear'));
    for (const pair of [
      [new Adam(), new Adam()],
      [await load(), await load()],
    ]) {
      const files = await tl.saveCheckpoint(pair);
      await expect(tl.restoreCheckpoint(files, [pair[1]])).rejects.toThrow(misfit('has 2 things'));
      await tl.restoreCheckpoint(files, pair);
    }
  });
});

describe.each(['float16', 'bfloat16'] as const)('slots that were saved as %s', (dtype) => {
  const half = (values: number[], name?: string) => tl.variable(values, { dtype, name });
  const savedWith = (accumulator: tl.Variable) =>
    tl.saveCheckpoint({
      w: half([1, 2]),
      adagrad: { iteration: tl.variable(3n), learning_rate: tl.variable(0.5), w: { accumulator } },
    });

  test.each(['made', 'not yet made', 'listed as variables'])('are widened if %s', async (how) => {
    const [w, adagrad] = [half([0, 0], 'w'), new Adagrad()];
    if (how !== 'not yet made') adagrad.build([w]);
    const state = how === 'listed as variables' ? [w, ...adagrad.variables] : [w, adagrad];
    await tl.restoreCheckpoint(await savedWith(half([0.25, 3])), state);
    const slot = adagrad.variables.at(-1)!;
    expect([w.dtype, w.array()]).toEqual([dtype, [1, 2]]);
    expect([slot.dtype, slot.array()]).toEqual(['float32', [0.25, 3]]);
  });

  test('keep every digit if they are float32 already', async () => {
    const [w, adagrad, saved] = [half([0, 0]), new Adagrad(), tl.variable([1e-10, 1.0001])];
    await tl.restoreCheckpoint(await savedWith(saved), { w, adagrad });
    expect(adagrad.variables.at(-1)!.array()).toEqual(saved.array());
  });

  test('are the only thing that is widened', async () => {
    const restoring = tl.restoreCheckpoint(await savedWith(half([1, 1])), {
      w: tl.variable([0, 0]),
    });
    await expect(restoring).rejects.toThrow(misfit(dtype));
  });
});

test("a model's tables are saved with it", async () => {
  const load = () => tl.loadModel(join(MODELS, 'visit_counter'));
  let model = await load();
  for (const call of callsOf('visit_counter')) {
    const files = await tl.saveCheckpoint({ model });
    model = await load();
    await tl.restoreCheckpoint(files, { model });
    await expectCall(model, call);
  }
});

describe("TensorFlow's checkpoints", () => {
  test('are read in every dtype, with partitioned variables whole', async () => {
    const tensors = await tl.readCheckpoint(savedFixture('tensorflow/dtypes'));
    expect(tensors.get('string')!.array()).toEqual(['', 'é\n', 'text']);
    expect([...tensors.get('partitioned')!.data()]).toEqual(range(10));
    const numeric = [...tensors].filter(([name]) => !/string|partitioned/.test(name));
    expect(numeric).toHaveLength(15);
    for (const [dtype, tensor] of numeric) {
      const expected = tl.cast(tl.tensor([0, 1, 2, 3, 4, 100], { shape: [2, 3] }), tensor.dtype);
      expect([tensor.dtype, tensor.array()]).toEqual([dtype, expected.array()]);
    }
  });

  test('restore variables by their keys in tf.train.Checkpoint', async () => {
    const table = tl.variable(tl.zeros([6, 3]));
    await tl.restoreCheckpoint(savedFixture('tensorflow/objects/ckpt'), { table });
    expect(table.array()).toEqual(JSON.parse(fixtureText('saved/tensorflow/recurrent.json')).table);
  });

  test('are found in a SavedModel, and can be read in part', async () => {
    const folder = savedFixture('tensorflow/linear');
    expect([...(await tl.readCheckpoint(folder, { names: ['bias'] })).keys()]).toEqual(['bias']);
    await expect(tl.readCheckpoint(folder, { names: ['b'] })).rejects.toThrow(
      refusal('FAILED_PRECONDITION', "'b'"),
    );
  });
});

describe('a restore that fails changes nothing', () => {
  async function savedRun() {
    const run = embeddingRun(new Adam(), 3);
    train(run, 0, 2);
    return tl.saveCheckpoint(run.state);
  }

  async function expectRefused(files: tl.FileSource, error: Error, more = {}) {
    const run = embeddingRun(new Adam());
    const before = valuesOf(run);
    await expect(tl.restoreCheckpoint(files, { ...run.state, ...more })).rejects.toThrow(error);
    expect(valuesOf(run)).toEqual(before);
  }

  test.each(['ckpt.index', DATA])('when a bit of %s is flipped', async (name) => {
    const files = await savedRun();
    const whole = files.get(name)!;
    // The index ends in a footer, most of which is padding.
    for (const at of range(whole.length - (name === DATA ? 0 : 48))) {
      const damaged = whole.with(at, whole[at] ^ (1 << (at % 8)));
      await expectRefused(new Map(files).set(name, damaged), refusal('DATA_LOSS'));
    }
  });

  test.each(['ckpt.index', DATA])('when %s is cut off', async (name) => {
    const files = await savedRun();
    for (const end of [0, 1, 40, -1]) {
      const cut = files.get(name)!.subarray(0, end);
      await expectRefused(new Map(files).set(name, cut), refusal('DATA_LOSS', name));
    }
  });

  test('when the data file is missing', async () => {
    const files = await savedRun();
    files.delete(DATA);
    await expectRefused(files, refusal('DATA_LOSS', DATA));
  });

  test('when a variable is not in it, or does not fit', async () => {
    const files = await savedRun();
    await expectRefused(files, misfit("no 'extra'"), { extra: tl.variable(1) });
    await expectRefused(files, misfit(/'kernel' is float32 of shape .*3, 2/), {
      kernel: tl.variable(tl.zeros([2, 3])),
    });
    await expectRefused(files, misfit('float64'), {
      kernel: tl.variable(tl.zeros([3, 2], { dtype: 'float64' })),
    });
  });

  test('when the optimizer is of another kind', async () => {
    const error = refusal('FAILED_PRECONDITION', 'same kind');
    await expectRefused(await savedRun(), error, { optimizer: new Adagrad() });
  });

  test('when a table refuses its contents', expectTableToUndoRestore);
});

test('refuses what is no state', async () => {
  await expect(tl.saveCheckpoint({})).rejects.toThrow(invalid('at least one variable'));
  await expect(tl.saveCheckpoint({ w: tl.tensor(1) } as never)).rejects.toThrow(
    invalid('holds variables'),
  );
});

test('leaks nothing, whether a restore works or not', async () => {
  const run = embeddingRun(new Adam());
  train(run, 0, 1);
  const cycle = async () => {
    const files = await tl.saveCheckpoint(run.state);
    await tl.restoreCheckpoint(files, run.state);
    files.get(DATA)![20] ^= 1;
    await expect(tl.restoreCheckpoint(files, run.state)).rejects.toThrow(refusal('DATA_LOSS'));
  };
  await cycle();
  const before = tl.memory().numBytes;
  await cycle();
  expect(tl.memory().numBytes).toBeLessThanOrEqual(before);
});
