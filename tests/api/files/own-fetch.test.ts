// The `fetch` option, and what the signal covers.

import { execFile } from 'node:child_process';
import { inspect, promisify } from 'node:util';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { serveFiles, type Files } from '../support/model-server.js';
import { filesOf } from '../support/models.js';
import { tfjsDense } from '../support/tfjs-models.js';
import { skipWaits } from '../support/waits.js';

beforeAll(() => tl.init());

const MODEL = 'http://127.0.0.1/model.json';

const signedIn: tl.Fetch = (url, init) =>
  fetch(url, { ...init, headers: { ...init.headers, 'X-Token': 'open' } });

async function behindLogin(files: Files): Promise<string> {
  const { url } = await serveFiles(
    files,
    'model',
    (_, response) => response.req.headers['x-token'] !== 'open' && response.writeHead(401).end(),
  );
  return url;
}

async function kerasFiles(): Promise<Files> {
  using model = tl.keras.sequential([tl.keras.input({ shape: [1] }), tl.keras.layers.dense(1)]);
  return new Map([['a.keras', await model.save({ format: 'keras' })]]);
}

test.each([
  ['a SavedModel', async () => filesOf('sentence_encoder'), ''],
  ['a frozen graph', async () => filesOf('v1_frozen_speller'), '/frozen.pb'],
  ['a TensorFlow.js model', async () => tfjsDense(), ''],
  ['a Keras file', kerasFiles, '/a.keras'],
])('it makes every request for %s', async (_, makeFiles, ending) => {
  const url = (await behindLogin(await makeFiles())) + ending;
  await expect(tl.loadModel(url)).rejects.toEqual(refusal('PERMISSION_DENIED'));
  using model = await tl.loadModel(url, { fetch: signedIn });
  expect(model.signatures).toHaveProperty('serving_default');
});

test('it makes every request for a checkpoint', async () => {
  const url = await behindLogin(await tl.saveCheckpoint({ w: tl.variable(5) }));
  const [options, w] = [{ fetch: signedIn }, tl.variable(0)];
  expect(await tl.listCheckpoint(url, options)).toMatchObject([{ name: 'w' }]);
  expect((await tl.readCheckpoint(url, options)).get('w')!.array()).toBe(5);
  await tl.restoreCheckpoint(url, { w }, options);
  expect(w.array()).toBe(5);
});

test('it may answer from a cache, with clones', async () => {
  const { url, requests } = await serveFiles(tfjsDense());
  const cache = new Map<string, Response>();
  const cached: tl.Fetch = async (url) => {
    if (!cache.has(url)) cache.set(url, await fetch(url));
    return cache.get(url)!.clone();
  };
  for (let count = 0; count < 2; count++) {
    using model = await tl.loadModel(url, { fetch: cached });
    expect(model.run([[1, 2]]).y.array()).toEqual([[0, 6]]);
  }
  expect(requests).toHaveLength(cache.size);
});

test('it must be a function that gives a Response', async () => {
  await expect(tl.loadModel(MODEL, { fetch: 1 as never })).rejects.toEqual(invalid('fetch must'));
  const fetch = (() => undefined) as never;
  await expect(tl.loadModel(MODEL, { fetch })).rejects.toEqual(invalid('give a Response'));
});

test.each<tl.Fetch>([
  (url) => new Response(null, { headers: { url, authorization: 'SECRET\nSECRET' } }),
  (url) => Promise.reject(new Error(`${url}?signature=SECRET with Bearer SECRET`)),
])('its secrets are in no error (%#)', async (fetch) => {
  skipWaits();
  const error = await tl.loadModel(MODEL, { fetch }).catch((error: unknown) => error);
  expect(error).toEqual(refusal('UNAVAILABLE', 'model.json'));
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain('SECRET');
});

test("a redirect to another origin gets neither the URL's password nor its query", async () => {
  const files = tfjsDense();
  const received: unknown[] = [];
  const other = await serveFiles(files, 'model', (_, { req }) => {
    received.push(req.headers, req.url);
  });
  const { url } = await serveFiles(files, 'model', (name, response) =>
    response.writeHead(302, { location: `${other.url}/${encodeURI(name)}` }).end(),
  );
  (await tl.loadModel(`${url.replace('//', '//me:SECRET@')}/model.json?key=SECRET`)).dispose();
  expect(received).toHaveLength(2 * files.size);
  expect(JSON.stringify(received)).not.toMatch(/SECRET|authorization/);
});

describe('the signal', () => {
  test('ends a request that it was not passed on to', async () => {
    const controller = new AbortController();
    const fetch = () => new Promise<Response>(() => controller.abort());
    const loading = tl.loadModel(MODEL, { fetch, signal: controller.signal });
    await expect(loading).rejects.toEqual(refusal('CANCELLED'));
  });

  test('ends such a body', async () => {
    const controller = new AbortController();
    const cancel = vi.fn();
    const body = new ReadableStream(
      { pull: () => controller.abort(), cancel },
      { highWaterMark: 0 },
    );
    const fetch = () => new Response(body);
    const loading = tl.loadModel(MODEL, { fetch, signal: controller.signal });
    await expect(loading).rejects.toEqual(refusal('CANCELLED'));
    await expect.poll(() => cancel).toHaveBeenCalled();
  });

  test('ends the wait for the .wasm, which is not asked of the fetch', async () => {
    const { url } = await serveFiles(new Map(), 'dist', () => true);
    const program = `const tl = require('tensorloom');
      tl.init({ wasmUrl: '${url}/tensorloom.wasm' });
      const asked = [];
      const own = (url) => asked.push(url) && new Response('{}');
      const loads = [tl.loadModel, tl.readCheckpoint].map((load) =>
        load('${MODEL}', { fetch: own, signal: AbortSignal.timeout(100) }).catch(({ code }) => code));
      Promise.all(loads).then((codes) => process.stdout.write(String([codes, asked]), process.exit));`;
    const running = promisify(execFile)(process.execPath, ['-e', program]);
    onTestFinished(() => void running.child.kill());
    expect((await running).stdout).toBe(`CANCELLED,CANCELLED,${MODEL}`);
  });
});
