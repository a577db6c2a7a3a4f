// A server that sends something else in a file's place, or hides whether it has the file.

import type { ServerResponse } from 'node:http';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { bytesOf, serveFiles, type Files } from '../support/model-server.js';
import { filesOf } from '../support/models.js';
import { constant, joinBytes, tfjsDense, tfjsFiles } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

const INDEX = 'variables/variables.index';
const JSON_ERROR = '{"error": "The token has expired"}';
const ANSWERS = {
  401: (response: ServerResponse) => response.writeHead(401).end(),
  403: (response: ServerResponse) => response.writeHead(403).end(),
  404: (response: ServerResponse) => response.writeHead(404).end(),
  503: (response: ServerResponse) => response.writeHead(503).end(),
  page: (response: ServerResponse) => response.end('<!DOCTYPE html><title>Sign in</title>'),
  json: (response: ServerResponse) => response.end(JSON_ERROR),
  nothing: (response: ServerResponse) => response.destroy(),
};
type Answer = keyof typeof ANSWERS;

/** The URL of a server that gives `answer` for every file that it lacks. */
async function hostOf(files: Files, answer: Answer): Promise<string> {
  const override = (name: string, response: ServerResponse) =>
    !files.has(name) && ANSWERS[answer](response);
  return (await serveFiles(files, 'model', override)).url;
}

function without(files: Files, name: string): Files {
  return new Map([...files].filter(([each]) => each !== name));
}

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

  test.each([403, 404, 'page', 'json'] as const)(
    'that needs no checkpoint loads despite %s',
    async (answer) => {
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
    },
  );

  test('does not take an error message for its vocabulary', async () => {
    const url = await hostOf(without(filesOf('sentence_encoder'), 'assets/word list.txt'), 'json');
    await expect(tl.loadModel(url)).rejects.toEqual(refusal('NOT_FOUND', 'error message in JSON'));
  });
});

describe('a checkpoint', () => {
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

  test.each([403, 404, 'page'] as const)('is found where absent files get %s', async (answer) => {
    const url = await hostOf(await tl.saveCheckpoint({ w: tl.variable(5) }), answer);
    for (const ending of ['', '/', '/ckpt']) {
      const w = tl.variable(0);
      await tl.restoreCheckpoint(url + ending, { w });
      expect(w.array()).toBe(5);
    }
  });
});
