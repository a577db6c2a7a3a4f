// The paths in a TensorFlow.js manifest are relative URLs on a server, and names on disk.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { bytesOf, serveFiles, writeFiles } from '../support/model-server.js';
import { tfjsDense } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

/** A model whose manifest has `path` for the file called `name`. */
function withShard(path: string, name: string) {
  const files = tfjsDense();
  const text = new TextDecoder().decode(files.get('model.json'));
  files.set('model.json', bytesOf(text.replace('"shard 1.bin"', JSON.stringify(path))));
  files.set(name, files.get('shard 1.bin')!).delete('shard 1.bin');
  return files;
}

async function expectLoads(source: tl.FileSource) {
  using model = await tl.loadModel(source);
  expect(model.run([[1, 2]]).y.array()).toEqual([[0, 6]]);
}

test.each([
  ['my%20w.bin', 'my w.bin', '', 'my%20w.bin'],
  ['m%2Fw.bin', 'm/w.bin', '?alt=media', 'm%2Fw.bin?alt=media'],
  ['w.bin?v=3', 'w.bin', '', 'w.bin?v=3'],
  ['w.bin?v=3', 'w.bin', '?key=a%2Fb', 'w.bin?v=3&key=a%2Fb'],
  ['w.bin?sig=a//b', 'w.bin', '?sig=c&key=d', 'w.bin?sig=a//b&key=d'],
  ['./a/w+1,é.bin#top', 'a/w+1,é.bin', '', 'a/w+1,%C3%A9.bin'],
  ['100%.bin', '100%.bin', '', '100%25.bin'],
])('%s is the file %s, with the query %j', async (path, name, query, asked) => {
  const files = withShard(path, name);
  const { url, requests } = await serveFiles(files);
  await expectLoads(`${url}/model.json${query}`);
  expect(requests.map(({ pathname, search }) => pathname + search)).toContain(`/model/${asked}`);
  expect(requests).toHaveLength(files.size);
  await expectLoads(writeFiles(files));
});

test.each(['my%20w.bin', 'w #1.bin', '#1.bin', 'what?.bin', '50% of %FF.bin'])(
  'a file that is called %s loads from anywhere',
  async (name) => {
    const files = withShard(name, name);
    const fetch = (url: string) => {
      const found = [...files].find(([each]) => url.endsWith(`/${encodeURIComponent(each)}`));
      const headers = { 'Content-Type': found ? 'application/octet-stream' : 'text/html' };
      return new Response((found?.[1] as BodyInit) ?? '<div id="app"></div>', { headers });
    };
    (await tl.loadModel('http://127.0.0.1/model.json', { fetch })).dispose();
    for (const source of [files, writeFiles(files)]) await expectLoads(source);
    if (!name.includes('%FF')) await expectLoads((await serveFiles(files)).url);
  },
);

test.each(['%2e%2e/w.bin', '..%2Fw.bin', '.%2E%2fw%FF.bin', '..%5Cw.bin', '.\t./w.bin', '.. '])(
  '%j does not lead out of the folder',
  async (path) => {
    const asked: string[] = [];
    const json = withShard(path, 'w.bin').get('model.json') as BodyInit;
    const fetch = (url: string) =>
      asked.push(url) === 1 ? new Response(json) : new Response(null, { status: 404 });
    await expect(tl.loadModel('http://127.0.0.1/a/model.json', { fetch })).rejects.toThrow('404');
    expect(asked[1]).toBe(
      `http://127.0.0.1/a/${path.split('/').map(encodeURIComponent).join('/')}`,
    );
  },
);

test('no error shows the query of a path', async () => {
  for (const path of ['gone.bin?key=SECRET', '../w.bin?key=SECRET']) {
    const files = withShard(path, 'w.bin');
    for (const source of [files, writeFiles(files), (await serveFiles(files)).url]) {
      await expect(tl.loadModel(source)).rejects.toThrow(/^(?!.*SECRET).*\.bin/);
    }
  }
  await expect(tl.loadModel(withShard('../w.bin?v=1', 'w.bin'))).rejects.toEqual(invalid('inside'));
});
