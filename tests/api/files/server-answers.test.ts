// A server that sends something else in a file's place, or hides whether it has the file.

import type { ServerResponse } from 'node:http';

import { unzipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { bytesOf, serveFiles, type Files } from '../support/model-server.js';
import { filesOf } from '../support/models.js';
import { constant, joinBytes, tfjsDense, tfjsFiles } from '../support/tfjs-models.js';
import { skipWaits } from '../support/waits.js';

beforeAll(() => tl.init());
beforeEach(() => void skipWaits());

const INDEX = 'variables/variables.index';
const JSON_ERROR = '{"error": "The token has expired"}';
const ANSWERS = {
  401: (response: ServerResponse) => response.writeHead(401).end(),
  403: (response: ServerResponse) => response.writeHead(403).end(),
  404: (response: ServerResponse) => response.writeHead(404).end(),
  500: (response: ServerResponse) => response.writeHead(500).end(),
  503: (response: ServerResponse) => response.writeHead(503).end(),
  page: (response: ServerResponse) => response.end('<!DOCTYPE html><title>Sign in</title>'),
  app: (response: ServerResponse) => response.end('\n<div id="app"></div><script src="/a.js">'),
  element: (response: ServerResponse) =>
    response.writeHead(200, { 'Content-Type': 'text/html' }).end('<my-app></my-app>'),
  words: (response: ServerResponse) =>
    response.writeHead(200, { 'Content-Type': 'text/html' }).end('Loading, please wait'),
  json: (response: ServerResponse) => response.end(JSON_ERROR),
  nothing: (response: ServerResponse) => response.destroy(),
};
type Answer = keyof typeof ANSWERS;

const EVERY_ANSWER = Object.keys(ANSWERS) as Answer[];

/** The URL of a server that gives `answer` for every file that it lacks. */
async function hostOf(files: Files, answer: Answer): Promise<string> {
  const override = (name: string, response: ServerResponse) =>
    !files.has(name) && ANSWERS[answer](response);
  return (await serveFiles(files, 'model', override)).url;
}

function without(files: Files, name: string): Files {
  return new Map([...files].filter(([each]) => each !== name));
}

test.each(['Not found', '{"status": "not found"}'])(
  '%s for other names does not hide a model',
  async (text) => {
    const files = tfjsDense();
    const override = (name: string, response: ServerResponse) =>
      !files.has(name) && response.end(text);
    using model = await tl.loadModel((await serveFiles(files, 'model', override)).url);
    using local = await tl.loadModel(files);
    expect(model.signatures).toEqual(local.signatures);
  },
);

describe('TensorFlow.js weights', () => {
  const oneWeight = (shardSize: number) =>
    tfjsFiles(
      { modelTopology: { node: [constant('w', 'DT_FLOAT', [2])] } },
      [{ name: 'w', shape: [2], dtype: 'float32' }],
      joinBytes(Float32Array.of(1, 2)),
      shardSize,
    );

  test.each([8, 4])('in shards of %d bytes must end with the last weight', async (size) => {
    for (const text of ['Too many requests', '{"retry": 60}', 'x'.repeat(size + 1)]) {
      const files = oneWeight(size).set('shard 1.bin', bytesOf(text));
      for (const source of [files, await hostOf(files, 404)]) {
        await expect(tl.loadModel(source)).rejects.toEqual(refusal('DATA_LOSS', 'more bytes'));
      }
    }
  });

  test('are not an error message', async () => {
    const url = await hostOf(without(tfjsDense(), 'shard 1.bin'), 'json');
    await expect(tl.loadModel(url)).rejects.toEqual(refusal('NOT_FOUND', 'error message in JSON'));
  });
});

describe('a SavedModel', () => {
  test.each([
    [401, 'PERMISSION_DENIED'],
    [403, 'PERMISSION_DENIED'],
    [404, 'NOT_FOUND'],
    [503, 'UNAVAILABLE'],
    ['page', 'NOT_FOUND'],
    ['json', 'NOT_FOUND'],
    ['app', 'NOT_FOUND'],
    [500, 'UNAVAILABLE'],
    ['nothing', 'UNAVAILABLE'],
  ] as const)('whose checkpoint gets %s is %s', async (answer, code) => {
    for (const name of ['visit_counter', 'linear']) {
      const url = await hostOf(without(filesOf(name), INDEX), answer);
      await expect(tl.loadModel(url)).rejects.toEqual(refusal(code, INDEX));
    }
  });

  test('is refused without the checkpoint of its tables, wherever it is', async () => {
    const loading = tl.loadModel(without(filesOf('visit_counter'), INDEX));
    await expect(loading).rejects.toEqual(refusal('NOT_FOUND', 'tables'));
  });

  test.each(EVERY_ANSWER)('that needs no checkpoint loads despite %s', async (answer) => {
    using graph = new tl.Graph();
    graph.asDefault(() => {
      tl.constant(7, { name: 'y' });
      tl.constant('', { name: 'file' });
      tl.rawOps.NoOp({ name: 'restore' });
    });
    const text = `meta_graphs {
      graph_def { ${graph} }
      saver_def { filename_tensor_name: "file:0" restore_op_name: "restore" }
    }`;
    const url = await hostOf(new Map([['saved_model.pbtxt', bytesOf(text)]]), answer);
    using model = await tl.loadModel(url);
    expect(model.run({}, { outputs: 'y' }).y.array()).toBe(7);
  });

  test.each(['app', 'element'] as const)(
    'does not take an %s for its vocabulary',
    async (answer) => {
      const url = await hostOf(
        without(filesOf('sentence_encoder'), 'assets/word list.txt'),
        answer,
      );
      await expect(tl.loadModel(url)).rejects.toEqual(refusal('NOT_FOUND', 'HTML page'));
    },
  );

  test('does not take an error message for its vocabulary', async () => {
    const url = await hostOf(without(filesOf('sentence_encoder'), 'assets/word list.txt'), 'json');
    await expect(tl.loadModel(url)).rejects.toEqual(refusal('NOT_FOUND', 'error message in JSON'));
  });
});

let kerasFiles: Files;

beforeAll(async () => {
  using model = tl.keras.sequential([tl.keras.input({ shape: [1] }), tl.keras.layers.dense(1)]);
  model.setWeights([[[7]], [0]]);
  kerasFiles = new Map(Object.entries(unzipSync(await model.save({ format: 'keras' }))));
});

describe.each(EVERY_ANSWER)('where absent files get %s', (answer) => {
  test('a TensorFlow.js model is found in its folder', async () => {
    const reports: tl.LoadProgress[] = [];
    const onProgress = (report: tl.LoadProgress) => reports.push(report);
    using model = await tl.loadModel(await hostOf(tfjsDense(), answer), { onProgress });
    expect(model.run([[1, 2]]).y.array()).toEqual([[0, 6]]);
    expect(reports.at(-1)!.loaded).toBe(reports.at(-1)!.total);
  });

  test('an unzipped Keras model needs its weights, and no metadata', async () => {
    const url = await hostOf(without(kerasFiles, 'metadata.json'), answer);
    using loaded = await tl.loadModel<tl.keras.KerasModel>(url);
    expect(loaded.weights[0].array()).toEqual([[7]]);
    const lacking = await hostOf(without(kerasFiles, 'model.weights.h5'), answer);
    await expect(tl.loadModel(lacking)).rejects.toThrow('model.weights.h5');
  });
});

test('files that a server calls HTML load if they are not', async () => {
  for (const files of [
    tfjsDense(),
    filesOf('sentence_encoder'),
    filesOf('v1_partitioned_embedding'),
  ]) {
    const { url } = await serveFiles(files, 'model', (_, response) => {
      response.setHeader('Content-Type', 'text/html');
    });
    using model = await tl.loadModel(url);
    expect(Object.keys(model.signatures)).not.toEqual([]);
  }
});

describe('a checkpoint', () => {
  test("is not guessed while a busy server withholds which is the folder's latest", async () => {
    const url = await hostOf(await tl.saveCheckpoint({ w: tl.variable(5) }), 503);
    await expect(tl.readCheckpoint(`${url}/`)).rejects.toEqual(refusal('UNAVAILABLE', '503'));
  });

  test.each([
    [404, 'NOT_FOUND'],
    [401, 'PERMISSION_DENIED'],
    [403, 'PERMISSION_DENIED'],
    [503, 'UNAVAILABLE'],
    ['page', 'UNAVAILABLE'],
    ['json', 'UNAVAILABLE'],
    ['nothing', 'UNAVAILABLE'],
  ] as const)('that gets %s is %s', async (answer, code) => {
    const state = { w: tl.variable(0) };
    const url = await hostOf(new Map(), answer);
    for (const ending of ['', '/', '/ckpt', '/ckpt.index']) {
      await expect(tl.restoreCheckpoint(url + ending, state)).rejects.toEqual(refusal(code));
    }
    // The names that are tried afterwards are plainly absent.
    for (const [hidden, ending] of [
      ['ckpt.index', '/ckpt'],
      ['ckpt.index', '/'],
      ['checkpoint', '/'],
    ]) {
      const server = await serveFiles(
        new Map(),
        'model',
        (name, response) => name === hidden && ANSWERS[answer](response),
      );
      await expect(tl.restoreCheckpoint(server.url + ending, state)).rejects.toEqual(refusal(code));
    }
  });

  test.each(EVERY_ANSWER.filter((each) => String(each) !== '503'))(
    'is found where absent files get %s',
    async (answer) => {
      const url = await hostOf(await tl.saveCheckpoint({ w: tl.variable(5) }), answer);
      for (const ending of ['', '/', '/ckpt']) {
        const w = tl.variable(0);
        await tl.restoreCheckpoint(url + ending, { w });
        expect(w.array()).toBe(5);
      }
    },
  );
});
