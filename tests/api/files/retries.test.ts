// Servers that are busy for a while, and connections that drop.

import type { ServerResponse } from 'node:http';

import * as tl from 'tensorloom';
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';

import { refusal } from '../support/errors.js';
import { serveFiles, type Files } from '../support/model-server.js';
import { expectAnswers, filesOf } from '../support/models.js';
import { tfjsDense } from '../support/tfjs-models.js';
import { skipWaits } from '../support/waits.js';

beforeAll(() => tl.init());

const NAME = 'sentence_encoder';
const files = filesOf(NAME);

type Fault = (response: ServerResponse, body: Uint8Array, count: number) => unknown;

/** Gives the first `times` requests for each file to `fault`. */
function flaky(served: Files, times: number, fault: Fault) {
  const counts = new Map<string, number>();
  return serveFiles(served, 'model', (name, response) => {
    const count = counts.get(name) ?? 0;
    counts.set(name, count + 1);
    if (count >= times || !served.has(name)) return false;
    fault(response, served.get(name)!, count);
    return true;
  });
}

const answer =
  (status: number, headers = {}): Fault =>
  (response) =>
    response.writeHead(status, headers).end('Not now');

const hangUp: Fault = (response) => response.destroy();

const breakOff: Fault = (response, body, count) => {
  const part = body.subarray(0, body.length * [0.5, 0.2, 0.9, 0.9, 0.1][count]);
  response.writeHead(200, { 'Content-Length': body.length }).write(part, () => response.destroy());
};

describe('with the waits skipped', () => {
  let waits: number[];
  beforeEach(() => void (waits = skipWaits()));

  const PASSING = [
    ...[408, 429, 502, 503, 504].map((status) => [status, answer(status)] as const),
    ['no answer', hangUp],
    ['half an answer', breakOff],
  ] as const;

  test.each(PASSING)('every file outlasts %s, and counts once', async (_, fault) => {
    const { url } = await flaky(files, 4, fault);
    const counts: number[] = [];
    let last;
    const onProgress = (progress: tl.LoadProgress) => counts.push((last = progress).loaded);
    using model = await tl.loadModel(`${url}/`, { onProgress });
    await expectAnswers(model, NAME);
    const size = [...files.values()].reduce((sum, { length }) => sum + length, 0);
    expect(last).toMatchObject({ loaded: size, total: size });
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
  });

  test.each(PASSING)('a checkpoint outlasts %s', async (_, fault) => {
    const values = Float32Array.from({ length: 100_000 }, (_, index) => index);
    const { url } = await flaky(await tl.saveCheckpoint({ w: tl.variable(values) }), 3, fault);
    const read = (await tl.readCheckpoint(`${url}/ckpt`)).get('w')!.data() as Float32Array;
    expect(read.length === values.length && read.every((each, at) => each === at)).toBe(true);
  });

  test.each(PASSING)('%s is given up after five requests', async (_, fault) => {
    const { url, requests } = await flaky(tfjsDense(), Infinity, fault);
    await expect(tl.loadModel(`${url}/model.json`)).rejects.toEqual(
      refusal('UNAVAILABLE', 'model.json'),
    );
    expect(requests).toHaveLength(5);
    expect(waits).toHaveLength(4);
    waits.forEach((wait, index) => expect(wait).toBeLessThanOrEqual(251 * 2 ** index));
    expect(waits[3]).toBeGreaterThan(waits[0]);
  });

  test.each([400, 401, 403, 404, 500])('%i is not retried', async (status) => {
    const { url, requests } = await flaky(tfjsDense(), 1, answer(status));
    await expect(tl.loadModel(`${url}/model.json`)).rejects.toThrow(`answered ${status}`);
    expect(requests).toHaveLength(1);
  });

  test.each([
    [{ 'Retry-After': '30' }],
    [{ 'Retry-After': 'Sun, 06 Nov 1994 08:49:37 GMT', Date: 'Sun, 06 Nov 1994 08:49:07 GMT' }],
    [{ 'Retry-After': 'Sun Nov  6 08:49:37 1994', Date: 'Sun, 06 Nov 1994 08:49:07 GMT' }],
  ])('%j is honoured', async (headers) => {
    const { url } = await flaky(tfjsDense(), 1, answer(429, headers));
    (await tl.loadModel(`${url}/model.json`)).dispose();
    expect(waits.map((wait) => Math.ceil(wait / 10_000))).toEqual(Array(4).fill(3));
  });

  test.each(['soon', '-5', '0', ''])('Retry-After: %j leaves the back-off', async (value) => {
    const { url } = await flaky(tfjsDense(), 1, answer(503, { 'Retry-After': value }));
    (await tl.loadModel(`${url}/model.json`)).dispose();
    expect(waits.map((wait) => wait <= 251)).toEqual(Array(4).fill(true));
  });

  test('a wait above the limit ends the load at once', async () => {
    const { url, requests } = await flaky(files, 1, answer(503, { 'Retry-After': '3600' }));
    await expect(tl.loadModel(url)).rejects.toEqual(refusal('UNAVAILABLE', 'wait of 3600 s'));
    expect(requests).toHaveLength(1);
  });

  test('two versions of a file are not joined', async () => {
    const bytes = (start: number) => Uint8Array.of(start, 2, 3, 4, 5);
    for (const second of [bytes(9), Uint8Array.of(1)]) {
      const served = tfjsDense().set('shard 1.bin', second);
      let isFirst = true;
      const fetch = async (url: string) => {
        const name = decodeURIComponent(url.replace(/.*\//, ''));
        if (name !== 'shard 1.bin' || !isFirst) return new Response(served.get(name) as BodyInit);
        isFirst = false;
        const pieces = [bytes(1).subarray(0, 3)];
        const pull = (stream: ReadableStreamDefaultController) =>
          pieces.length > 0 ? stream.enqueue(pieces.pop()) : stream.error(new Error('reset'));
        return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
      };
      await expect(tl.loadModel('http://127.0.0.1/model.json', { fetch })).rejects.toEqual(
        refusal('UNAVAILABLE', 'another file'),
      );
    }
  });

  test('names that are only guesses do not use up their retries first', async () => {
    const served = tfjsDense();
    const { url } = await serveFiles(
      served,
      'model',
      (name, response) => !served.has(name) && response.destroy(),
    );
    (await tl.loadModel(url)).dispose();
    expect(waits).toHaveLength(2);
  });
});

test('the signal ends a wait', async () => {
  const { url, requests } = await flaky(files, 1, answer(503, { 'Retry-After': '100' }));
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const controller = new AbortController();
  const loading = tl.loadModel(url, { signal: controller.signal });
  const isBackOff = ([, delay = 0]: [unknown, number?]) => delay > 50_000 && delay <= 100_001;
  await expect.poll(() => timers.mock.calls.some(isBackOff), { timeout: 20_000 }).toBe(true);
  timers.mockRestore();
  controller.abort();
  await expect(loading).rejects.toEqual(refusal('CANCELLED'));
  expect(requests).toHaveLength(1);
});
