// A URL's user name, password, query and fragment reach its server, and no error.

import { spawnSync } from 'node:child_process';
import { inspect } from 'node:util';

import * as tl from 'tensorloom';
import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';

import { cli } from '../support/cli.js';
import { bytesOf, serveFiles } from '../support/model-server.js';
import { expectAnswers, filesOf } from '../support/models.js';
import { tfjsDense } from '../support/tfjs-models.js';
import { skipWaits } from '../support/waits.js';

beforeAll(() => tl.init());
beforeEach(() => void skipWaits());

const withSecrets = (url: string) =>
  `${url.replace('//', '//SECRET1:SECRET2@')}?to=a@b&token=SECRET3#SECRET4`;

async function expectDiscreet(work: Promise<unknown>, shown = '') {
  const error = await work.catch((error: unknown) => error);
  expect(error).toBeInstanceOf(tl.OpError);
  const text = inspect(error, { depth: null, showHidden: true });
  expect(text).not.toContain('SECRET');
  expect(text).toContain(shown);
}

async function expectAllDiscreet(source: string, shown?: string) {
  await expectDiscreet(tl.loadModel(source), shown);
  await expectDiscreet(tl.readCheckpoint(source), shown);
  await expectDiscreet(tl.restoreCheckpoint(source, tl.variable(0)), shown);
}

test('a user name and a password are sent as Basic authentication', async () => {
  const expected = `Basic ${Buffer.from('me:p@ss é').toString('base64')}`;
  const { url } = await serveFiles(
    filesOf('linear'),
    'model',
    (_, response) =>
      response.req.headers.authorization !== expected && response.writeHead(401).end(),
  );
  using model = await tl.loadModel(url.replace('//', `//me:${encodeURIComponent('p@ss é')}@`));
  await expectAnswers(model, 'linear');
});

test('whatever the server does', async () => {
  const answers: Parameters<typeof serveFiles>[2][] = [
    () => false,
    (_, response) => response.writeHead(403).end(),
    (_, response) => response.end('<html>'),
    (_, response) => response.destroy(),
    (_, response) => response.writeHead(200).write('x', () => response.destroy()) || true,
    (_, response) => response.writeHead(302, { location: 'http://[?signature=SECRET5' }).end(),
    (_, response) => response.writeHead(302, { location: response.req.url }).end(),
  ];
  for (const answer of answers) {
    const { url } = await serveFiles(new Map(), 'model', answer);
    await expectAllDiscreet(withSecrets(url), url);
    await expectAllDiscreet(withSecrets(`${url}/model.json`), url);
  }
});

test('a fetch whose errors quote the URL', async () => {
  onTestFinished(() => void vi.unstubAllGlobals());
  vi.stubGlobal('fetch', async (href: string) => {
    const url = new URL(href);
    const cause = Object.assign(new Error(`GET ${url.pathname}${url.search}`), { url });
    throw new TypeError(`request to ${url} failed`, { cause });
  });
  await expectAllDiscreet(withSecrets('http://127.0.0.1/model/'), 'failed');
});

test.each([
  withSecrets('http://127.0.0.1:99999/model'),
  'http://me:SECRET/SECRET@127.0.0.1/model',
  'http://me:SECRET#SECRET@127.0.0.1/model',
  'http://127.0.0.1:99999/a model?token=SECRET SECRET',
  withSecrets('htps://127.0.0.1/model'),
  withSecrets('file://127.0.0.1/model'),
  'file://127.0.0.1/model?token=SECRET',
  'file:///a%2Fb?token=SECRET',
])('the mistaken URL %s', (source) => expectAllDiscreet(source));

test.each([withSecrets('https://127.0.0.1/runs'), 'https://127.0.0.1/my runs?token=SECRET'])(
  'the destination %s',
  (url) => expectDiscreet(tl.saveCheckpoint(url, tl.variable(0))),
);

test.each([withSecrets('http://127.0.0.1/shard.bin'), 'shard.bin?token=SECRET'])(
  'the shard %s of a manifest',
  async (path) => {
    const files = tfjsDense();
    const text = new TextDecoder().decode(files.get('model.json')).replace('shard 1.bin', path);
    const { url } = await serveFiles(files.set('model.json', bytesOf(text)));
    await expectDiscreet(tl.loadModel(url), 'shard.bin');
  },
);

test.each([withSecrets('http://127.0.0.1:99999/a.wasm'), '/static/a.wasm?token=SECRET'])(
  'the WebAssembly at %s',
  (wasmUrl) => {
    const program = `require('tensorloom').init({ wasmUrl: process.env.WASM_URL })`;
    const env = { ...process.env, WASM_URL: wasmUrl };
    const { stderr } = spawnSync(process.execPath, ['-e', program], { env, encoding: 'utf8' });
    expect(stderr).toContain('a.wasm');
    expect(stderr).not.toContain('SECRET');
  },
);

test('the command line', () => {
  const url = withSecrets('http://127.0.0.1:99999/model');
  for (const args of [[url], ['inspect', url], ['run', url, '--json']]) {
    const { stdout, stderr } = cli(args);
    expect(stderr).toContain('127.0.0.1');
    expect(stdout + stderr).not.toContain('SECRET');
  }
});
