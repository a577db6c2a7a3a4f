// What is saved here opens in real TensorFlow, with the same answers, and the other way round.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { range } from '../api/support/indexing.js';
import { batchAt, embeddingRun, savedFixture } from '../api/support/saving.js';
import { expectNear, wave } from '../api/support/training.js';
import {
  decode,
  decodeAll,
  encode,
  encodeAll,
  Jobs,
  toBase64,
  type EncodedTensors,
} from './support/tensorflow.js';
import { testsWithPython } from './support/with-python.js';

type Tensors = Record<string, tl.Tensor>;

/** A model with TensorFlow's answer for one call. */
interface Recorded {
  path: string;
  format: string;
  signature?: string;
  feeds: EncodedTensors;
  expected: EncodedTensors;
  rtol: number;
  atol: number;
}

const MODELS = fileURLToPath(new URL('../../../shared/conformance/models', import.meta.url));
const IDS = { inputSignature: [{ name: 'ids', dtype: 'int32', shape: [null] }] } as const;

const { jobs, testWithPython: testWithTensorFlow } = testsWithPython();

function expectSame(actual: Tensors, expected: Tensors, { rtol, atol } = { rtol: 0, atol: 1e-6 }) {
  expect(Object.keys(expected)).not.toEqual([]);
  for (const [key, wanted] of Object.entries(expected)) {
    const [got, want] = [actual[key], wanted].map((each) => [...each.data()] as number[]);
    const isNear = (i: number) => Math.abs(got[i] - want[i]) <= atol + rtol * Math.abs(want[i]);
    const rounded = wanted.dtype.includes('float')
      ? got.map((value, i) => (isNear(i) ? want[i] : value))
      : got;
    expect([key, actual[key].dtype, actual[key].shape]).toEqual([key, wanted.dtype, wanted.shape]);
    expect(rounded, key).toEqual(want);
  }
}

function readCase(name: string): Recorded {
  const recorded = JSON.parse(readFileSync(join(MODELS, name, 'case.json'), 'utf8'));
  return { ...recorded, path: join(MODELS, name, recorded.path) };
}

/** Checks both of TensorFlow's loaders against ours. */
async function askBothLoaders(path: string, signature: string, inputs: Tensors) {
  const args = { path, signature, feeds: await encodeAll(Object.entries(inputs)) };
  const answers = ['run_in_session', 'run_as_object'].map((kind) =>
    jobs.add<EncodedTensors>(kind, args),
  );
  const ours = (await tl.loadModel(path)).run(inputs, { signature });
  return () => answers.forEach((answer) => expectSame(decodeAll(answer()), ours));
}

async function askFrozen(model: tl.Model, signature: string, inputs: Tensors) {
  const declared = model.signatures[signature];
  const outputs = Object.entries(declared.outputs);
  return jobs.add<EncodedTensors>('run_frozen', {
    binary: toBase64(tl.freeze(model, { signature })),
    fetches: Object.fromEntries(outputs.map(([key, { name }]) => [key, name])),
    feeds: await encodeAll(Object.entries(inputs).map(([k, x]) => [declared.inputs[k].name, x])),
  });
}

describe('checkpoints', () => {
  async function everyKind() {
    const tensors = await tl.readCheckpoint(savedFixture('tensorflow/dtypes'));
    tensors.set('scalar', tl.tensor(-0)).set('empty', tl.zeros([2, 0]));
    return tensors.set('large', wave([700, 500], 0));
  }

  testWithTensorFlow('tf.train.load_checkpoint reads ours', async (folder) => {
    const tensors = await everyKind();
    // Enough keys for an index of several blocks.
    for (const i of range(3000)) tensors.set(`é/${i}/${'x'.repeat(100)}`, tl.tensor(i));
    const state = Object.fromEntries([...tensors].map(([key, x]) => [key, tl.variable(x)]));
    await tl.saveCheckpoint(`${folder}/`, state);
    const answer = jobs.add('read_checkpoint', { path: folder });
    return async () => expect(answer()).toEqual(await encodeAll(tensors));
  });

  testWithTensorFlow('tf.train.CheckpointManager takes turns with us', async (folder) => {
    const w = tl.variable(1);
    await tl.saveCheckpoint(`${folder}/`, { w });
    await tl.saveCheckpoint(join(folder, 'époque 9'), { w });
    const first = jobs.add<string[]>('manage_checkpoints', { folder });
    return async () => {
      expect(first()).toEqual([join(folder, 'époque 9'), join(folder, 'é-1')]);
      await tl.restoreCheckpoint(folder, { w });
      expect(w.array()).toBe(7);
      await tl.saveCheckpoint(join(folder, 'ours'), { w });
      const later = new Jobs();
      const second = later.add<string[]>('manage_checkpoints', { folder });
      later.run();
      expect(second()).toEqual(['ours', 'ours', 'é-1'].map((name) => join(folder, name)));
    };
  });

  testWithTensorFlow('tf.train.Checkpoint writes what we restore', async (folder) => {
    const tensors = await encodeAll(await everyKind());
    const answer = jobs.add<string>('write_checkpoint', { prefix: join(folder, 'ckpt'), tensors });
    const blanks = Object.entries(tensors).map(
      ([key, each]) => [key, tl.variable(tl.zerosLike(decode(each)))] as const,
    );
    return async () => {
      await tl.restoreCheckpoint(answer(), Object.fromEntries(blanks));
      expect(await encodeAll(blanks.map(([key, each]) => [key, each.read()]))).toEqual(tensors);
    };
  });
});

describe('traced functions', () => {
  testWithTensorFlow('a training step and a prediction', async (folder) => {
    const run = embeddingRun(new tl.optimizers.Adam({ learningRate: 0.1, globalClipNorm: 1 }));
    const twice = (ids: tl.Tensor) => [run.step(ids), run.step(ids), run.predict(ids)];
    const signatures = { train: tl.trace(twice, IDS), predict: tl.trace(run.predict, IDS) };
    signatures.train(batchAt(0));
    await tl.saveModel(folder, signatures, { assets: { 'notes.txt': 'text' } });
    const ids = tl.constant(batchAt(1));
    const checks = [
      await askBothLoaders(folder, 'train', { ids }),
      await askBothLoaders(folder, 'predict', { ids }),
    ];
    return () => checks.forEach((check) => check());
  });

  for (const [dtype, lazy] of [
    ['float32', true],
    ['float16', false],
    ['bfloat16', true],
  ] as const) {
    testWithTensorFlow(`steps on ${dtype}, if lazy is ${lazy}`, async (folder) => {
      const table = tl.variable(tl.ones([5, 2], { dtype }));
      const adam = new tl.optimizers.AdamW({ learningRate: 0.125, lazy });
      const steps = (ids: tl.Tensor) => {
        for (const rows of [ids, [0]]) adam.minimize(() => tl.gather(table, rows), [table]);
        return tl.cast(table, 'float32');
      };
      await tl.saveModel(folder, tl.trace(steps, IDS));
      return askBothLoaders(folder, 'serving_default', { ids: tl.constant([4, 2, 2]) });
    });
  }

  testWithTensorFlow("a step through a loaded model's loop and conditional", async (folder) => {
    const base = await tl.loadModel(savedFixture('tensorflow/recurrent'));
    const variables = base.variables.filter(({ trainable }) => trainable);
    const sgd = new tl.optimizers.SGD({ learningRate: 0.1 });
    const step = (ids: tl.Tensor) => [
      sgd.minimize(() => tl.reduceSum(base.run(ids).state), variables),
      base.run(ids).state,
    ];
    await tl.saveModel(folder, tl.trace(step, IDS));
    return askBothLoaders(folder, 'serving_default', { ids: tl.constant([4, 0, 2]) });
  });

  testWithTensorFlow('a step with dropout and an update in a loop', async (folder) => {
    const dtype = 'float64';
    const [table, w] = [tl.variable(wave([5, 3], 0, dtype)), tl.variable(wave([3, 3], 1, dtype))];
    const [count, scale] = [tl.variable(0, { dtype }), tl.variable(1)];
    const sgd = new tl.optimizers.SGD({ learningRate: 0.1 });
    const step = (ids: tl.Tensor) => {
      const body = (i: tl.Tensor, h: tl.Tensor, noise: tl.Tensor) => {
        count.assignAdd(1);
        const x = tl.add(tl.matmul(h, tl.tanh(w)), tl.gather(table, tl.gather(ids, i)));
        const next = tl.cond(
          tl.equal(i, 1),
          () => tl.mul(x, count),
          () => tl.sin(x),
        );
        return [tl.add(i, 1), next, tl.dropout(noise, 0.5)];
      };
      const start = () => [0, tl.ones([1, 3], { dtype }), tl.mul(tl.ones([100]), scale)] as const;
      const [, h, noise] = tl.whileLoop((i) => tl.less(i, tl.size(ids)), body, start());
      const slopes = tl.gradients(h, [table, w]);
      const [ofScale] = tl.gradients(noise, [scale]);
      // It is 0 only if the gradient has seen the same draws.
      const mismatch = tl.sub(ofScale as tl.Tensor, tl.reduceSum(noise));
      const [ofSlope] = tl.gradients(slopes[1] as tl.Tensor, [w]);
      sgd.applyGradients([table, w].map((each, index) => [slopes[index], each] as const));
      return [h, mismatch, ofSlope, table.read(), w.read(), count.read()];
    };
    await tl.saveModel(folder, tl.trace(step, IDS));
    return askBothLoaders(folder, 'serving_default', { ids: tl.constant([4, 0, 2]) });
  });

  testWithTensorFlow("a loaded model's table", async (folder) => {
    const base = await tl.loadModel(savedFixture('tensorflow/words'));
    const inputSignature = [{ name: 'words', dtype: 'string', shape: [null] }] as const;
    await tl.saveModel(
      folder,
      tl.trace((words: tl.Tensor) => base.run(words), { inputSignature }),
    );
    return askBothLoaders(folder, 'serving_default', { words: tl.constant(['bad', 'good', '']) });
  });
});

describe("the project's own models, changed here", () => {
  for (const [name, inputs] of Object.entries({
    recurrent: () => ({ ids: tl.constant([4, 0, 2]) }),
    linear: () => ({ x: tl.tensor([[1, 2]]) }),
    words: () => ({ words: tl.constant(['bad', 'good', 'other']) }),
  })) {
    testWithTensorFlow(`${name}, saved and frozen`, async (folder) => {
      const model = await tl.loadModel(savedFixture(`tensorflow/${name}`));
      for (const each of model.variables) if (each.trainable) each.assign(tl.mul(each, 0.5));
      await model.save(folder);
      const checkSaved = await askBothLoaders(folder, 'serving_default', inputs());
      const frozen = await askFrozen(model, 'serving_default', inputs());
      return () => {
        checkSaved();
        expectSame(decodeAll(frozen()), model.run(inputs()));
      };
    });
  }
});

describe('the conformance models', () => {
  for (const name of existsSync(MODELS) ? readdirSync(MODELS) : []) {
    const recorded = readCase(name);
    const { signature = 'serving_default', feeds } = recorded;
    const outputs = Object.keys(recorded.expected);
    const check = (actual: Tensors) => expectSame(actual, decodeAll(recorded.expected), recorded);

    testWithTensorFlow(`${name}, saved again`, async (path) => {
      using model = await tl.loadModel(recorded.path);
      await model.save(path);
      const answers = [
        jobs.add<EncodedTensors>('run_in_session', { path, signature, feeds, outputs }),
      ];
      // Only TensorFlow 2 writes the objects that its own loader rebuilds.
      if (/^keras3|tf2($|_)/.test(name)) {
        answers.push(jobs.add('run_as_object', { path, signature, feeds }));
      }
      return async () => {
        using copy = await tl.loadModel(path);
        check(copy.run(decodeAll(feeds), { signature, outputs }));
        for (const answer of answers) check(decodeAll(answer()));
      };
    });

    // The last two update their variables.
    if (recorded.format !== 'saved_model' || /decoder_cache|train_step/.test(name)) continue;
    testWithTensorFlow(`${name}, frozen`, async () => {
      using model = await tl.loadModel(recorded.path);
      const answer = await askFrozen(model, signature, decodeAll(feeds));
      return () => check(decodeAll(answer()));
    });
  }

  for (const name of existsSync(MODELS) ? ['keras3_transformer', 'keras3_lstm'] : []) {
    testWithTensorFlow(`${name}, fine-tuned`, async (folder) => {
      const { path, feeds, expected, ...tolerances } = readCase(name);
      const [inputs, target] = [decodeAll(feeds), tl.abs(wave(expected.output_0.shape, 0))];
      const [learningRate, steps] = [0.2, 10];
      const theirs = jobs.add<number[]>('fine_tune', {
        ...{ path, feeds, steps },
        target: await encode(target),
        learning_rate: learningRate,
      });
      const model = await tl.loadModel(path);
      const variables = model.variables.filter(({ trainable }) => trainable);
      const sgd = new tl.optimizers.SGD({ learningRate });
      const loss = () => tl.reduceMean(tl.square(tl.sub(model.run(inputs).output_0, target)));
      const eager = () => sgd.minimize(loss, variables);
      const traced = tl.trace(eager);
      const losses = tl.stack(range(steps).map((step) => (step % 2 ? traced() : eager())));
      await model.save(folder);
      const args = { path: folder, signature: 'serving_default', feeds };
      const reloaded = jobs.add<EncodedTensors>('run_as_object', args);
      return () => {
        expect(theirs()[0] - theirs().at(-1)!).toBeGreaterThan(1e-3);
        expectNear(losses, theirs(), 1e-5);
        expectSame(decodeAll(reloaded()), model.run(inputs), tolerances);
      };
    });
  }

  if (!existsSync(MODELS)) test.skip('need ../shared/conformance/models');
});
