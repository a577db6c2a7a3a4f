// Where loadModel can find a model, and how a load is followed and cancelled.

import { File } from 'node:buffer';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { bytesOf, serveFiles, writeFiles } from '../support/model-server.js';
import { expectAnswers, filesOf } from '../support/models.js';
import { tfjsDense } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

const NAME = 'sentence_encoder';
const AWKWARD = 'my modèl 模型 (v2)';
const files = filesOf(NAME);
const totalSize = [...files.values()].reduce((sum, { length }) => sum + length, 0);

async function expectLoads(source: unknown, name = NAME, options?: tl.LoadModelOptions) {
  using model = await tl.loadModel(source as tl.FileSource, options);
  await expectAnswers(model, name);
}

describe('on disk', () => {
  test.each(['', '/', '/saved_model.pb'])('a folder followed by %j', async (ending) => {
    const path = writeFiles(files, `${AWKWARD} 100% #1?`) + ending;
    await expectLoads(path);
    await expectLoads(pathToFileURL(path));
    await expectLoads(pathToFileURL(path).href);
  });

  test('a frozen graph, by any name or as the only one in its folder', async () => {
    const frozen = filesOf('v1_frozen_speller').get('frozen.pb')!;
    const folder = writeFiles(new Map([['graph', frozen]]));
    await expectLoads(join(folder, 'graph'), 'v1_frozen_speller');
    const mixed = writeFiles(
      new Map([
        ['a.pb', frozen],
        ['labels.txt', bytesOf('a')],
      ]),
    );
    await expectLoads(mixed, 'v1_frozen_speller');
  });
});

describe('on a server', () => {
  test.each(['', '/', '/saved_model.pb'])('a folder followed by %j', async (ending) => {
    const { url } = await serveFiles(files, AWKWARD);
    await expectLoads(url + ending);
    await expectLoads(new URL(url + ending));
  });

  test.each(['', '/saved_model.pb'])(
    'every file is asked for with the query of %j',
    async (end) => {
      const { url, requests } = await serveFiles(files);
      await expectLoads(`${url}${end}?token=a%2Fb&v=2#part`);
      expect(requests.map(({ search }) => search)).toEqual(
        Array(files.size).fill('?token=a%2Fb&v=2'),
      );
    },
  );

  test('a folder is searched for each format', async () => {
    const text = await serveFiles(filesOf('v1_partitioned_embedding'));
    await expectLoads(text.url, 'v1_partitioned_embedding');
    using model = await tl.loadModel((await serveFiles(tfjsDense())).url);
    expect(model.run([[1, 2]]).y.array()).toEqual([[0, 6]]);
  });

  test('a file with no extension', async () => {
    const frozen = filesOf('v1_frozen_speller').get('frozen.pb')!;
    const { url } = await serveFiles(new Map([['latest', frozen]]));
    await expectLoads(`${url}/latest`, 'v1_frozen_speller');
  });

  test('shards that wait their turn while garbage is collected', async () => {
    const shards = tfjsDense();
    const { url } = await serveFiles(shards, 'model', (name, response) => {
      if (name !== 'shard 1.bin') return false;
      const collecting = setInterval(() => globalThis.gc!(), 50);
      return setTimeout(() => {
        clearInterval(collecting);
        response.end(shards.get(name));
      }, 1000);
    });
    using model = await tl.loadModel(url);
    expect(model.run([[1, 2]]).y.array()).toEqual([[0, 6]]);
  });

  test('compressed responses', async () => {
    const { url } = await serveFiles(files, 'model', (name, response) => {
      const body = gzipSync(files.get(name)!);
      const headers = { 'Content-Encoding': 'gzip', 'Content-Length': body.length };
      return response.writeHead(200, headers).end(body);
    });
    await expectLoads(url);
  });
});

describe('in memory', () => {
  test('a Map of files', () => expectLoads(files));

  test('the files of a dropped folder, or picked one by one', async () => {
    const picked = [...files].map(([name, bytes]) => new File([bytes], name.replace(/.*\//, '')));
    await expectLoads(picked);
    const paths = [...files.keys()].map((name) => `${AWKWARD}/${name}`);
    await expectLoads(
      picked.map((file, i) => Object.assign(file, { webkitRelativePath: paths[i] })),
    );
  });

  test('bytes of every kind, which the caller may then reuse', async () => {
    const bytes = new Uint8Array(filesOf('v1_frozen_speller').get('frozen.pb')!);
    const view = Uint8Array.of(9, ...bytes).subarray(1);
    for (const source of [view, bytes.buffer, Buffer.from(bytes), new Blob([bytes])]) {
      await expectLoads(source, 'v1_frozen_speller');
    }
    using model = await tl.loadModel(bytes);
    bytes.fill(0);
    await expectAnswers(model, 'v1_frozen_speller');
  });

  test.each([42, null, {}, '', [1]])('%j is no source', async (source) => {
    await expect(tl.loadModel(source as string)).rejects.toEqual(invalid());
  });
});

describe('progress', () => {
  test.each(['disk', 'server', 'memory'])('from %s, rises to the size of the files', async (at) => {
    const sources = {
      disk: writeFiles(files),
      server: (await serveFiles(files)).url,
      memory: files,
    };
    const reports: tl.LoadProgress[] = [];
    await expectLoads(sources[at as 'disk'], NAME, { onProgress: (each) => reports.push(each) });
    const counts = reports.map(({ loaded }) => loaded);
    expect(counts).toEqual([...counts].sort((a, b) => a - b));
    expect(reports.filter(({ loaded, total }) => loaded > total)).toEqual([]);
    expect(reports.at(-1)).toMatchObject({ loaded: totalSize, total: totalSize });
    expect(new Set(reports.map(({ file }) => file))).toEqual(new Set(files.keys()));
  });
});

describe('cancellation', () => {
  test('before the load asks for nothing', async () => {
    const { url, requests } = await serveFiles(files);
    const loading = tl.loadModel(url, { signal: AbortSignal.abort() });
    await expect(loading).rejects.toEqual(refusal('CANCELLED'));
    expect(requests).toEqual([]);
  });

  test.each([...files.keys()])('at %s frees what was read', async (stop) => {
    const controller = new AbortController();
    const onProgress = ({ file }: tl.LoadProgress) => file === stop && controller.abort();
    const before = tl.memory().numBytes;
    const loading = tl.loadModel(writeFiles(files), { signal: controller.signal, onProgress });
    await expect(loading).rejects.toEqual(refusal('CANCELLED'));
    expect(tl.memory().numBytes).toBeLessThanOrEqual(before);
  });

  test('ends a download that has stalled', async () => {
    const controller = new AbortController();
    let isClosed = false;
    const { url } = await serveFiles(files, 'model', (name, response) => {
      if (!name.includes('.data-')) return false;
      response.on('close', () => (isClosed = true)).write('x', () => controller.abort());
      return true;
    });
    const loading = tl.loadModel(url, { signal: controller.signal });
    await expect(loading).rejects.toEqual(refusal('CANCELLED'));
    await expect.poll(() => isClosed, { timeout: 20_000 }).toBe(true);
  });
});
