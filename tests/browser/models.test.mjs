// A page loads SavedModels over HTTP and from a picked folder, and gets TensorFlow's answers.
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { callsOf, MODELS } from '../api/support/models.js';
import { tfjsDense } from '../api/support/tfjs-models.js';
import { decode, expectRecorded } from '../api/support/recorded.js';
import { chromiumPath, launchChromium } from './support/chromium.mjs';
import { watchLoaders } from './support/loaders.mjs';
import { serve } from './support/server.mjs';

async function runInPage({ url, inputs }) {
  const { loadModel } = globalThis.tl;
  const files = new Set();
  const source = url ?? globalThis.document.querySelector('input').files;
  const model = await loadModel(source, { onProgress: ({ file }) => files.add(file) });
  const results = Object.entries(await model.runAsync(inputs));
  model.dispose();
  return { files: [...files], outputs: results.map(([key, y]) => [key, y.array(), y.dtype]) };
}

describe.skipIf(!chromiumPath)('models in a page', () => {
  let browser, server, page;
  beforeAll(async () => {
    [browser, server] = await Promise.all([launchChromium(), serve(), tl.init()]);
    page = await browser.newPage();
    await page.goto(server.url);
    // As text, since Vitest rewrites the imports in a function.
    await page.evaluate(`import('tensorloom').then((tl) => void (globalThis.tl = tl))`);
  });
  afterAll(() => Promise.all([browser.close(), server.close()]));

  async function expectAnswer(name, url) {
    const [call] = callsOf(name);
    const given = Object.entries(call.inputs).map(([key, x]) => [key, decode(x).array()]);
    const inputs = Object.fromEntries(given);
    const { files, outputs } = await page.evaluate(runInPage, { url, inputs });
    expect(outputs.map(([key]) => key)).toEqual(Object.keys(call.outputs));
    for (const [key, values, dtype] of outputs) {
      await expectRecorded(tl.tensor(values, { dtype }), call.outputs[key], key);
    }
    return files;
  }

  test.each(['', '/', '/saved_model.pb?v=1'])('a relative URL ending in %j', async (ending) => {
    const files = await expectAnswer(
      'sentence_encoder',
      `tests/fixtures/models/sentence_encoder${ending}`,
    );
    expect(files).toContain('assets/word list.txt');
  });

  test.each(['keras_attention', 'keras_tagger'])('%s', (name) =>
    expectAnswer(name, `${server.url}tests/fixtures/models/${name}`),
  );

  test('a folder that the user picks', async () => {
    await page.setContent('<input type="file" webkitdirectory>');
    await page.setInputFiles('input', join(MODELS, 'sentence_encoder'));
    await expectAnswer('sentence_encoder');
  });

  test('a missing model is an OpError', async () => {
    const code = await page.evaluate(`tl.loadModel('absent/').catch((error) => error.code)`);
    expect(code).toBe('NOT_FOUND');
  });

  describe("a format's code", () => {
    const frozenGraph = 'tests/fixtures/graphs/embedding_classifier.pb';
    const tfjsFiles = Array.from(tfjsDense(), ([name, bytes]) => [name, [...bytes]]);
    const load = (source) =>
      `import('tensorloom').then((tl) => tl.loadModel(${source})).then(() => 'loaded', String)`;

    async function newPage() {
      const fresh = await browser.newPage();
      onTestFinished(() => fresh.close());
      await fresh.goto(server.url);
      return fresh;
    }

    test.each([
      ['SavedModel', `'tests/fixtures/models/linear/'`],
      ['GraphDef', `'${frozenGraph}'`],
      ['TensorFlow.js', `${JSON.stringify(tfjsFiles)}.map(([k, v]) => [k, new Uint8Array(v)])`],
    ])('is all that is fetched for a %s', async (format, source) => {
      const fresh = await newPage();
      const fetchedLoaders = watchLoaders(fresh);
      expect(await fresh.evaluate(load(source))).toBe('loaded');
      expect(await fetchedLoaders()).toEqual([format]);
    });

    test('is named if it is not served', async () => {
      const fresh = await newPage();
      await fresh.route('**/frozen-graph-*.js', (route) => route.fulfill({ status: 404 }));
      expect(await fresh.evaluate(load(`'${frozenGraph}'`))).toMatch(
        /^OpError.*code that loads a frozen graph.*frozen-graph-/,
      );
    });
  });
});
