// Loading a model takes no more than about twice the memory of its weights.

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { serveFiles, writeFiles, type Files } from '../support/model-server.js';
import { filesOf, MODELS } from '../support/models.js';
import { constant, tfjsFiles } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

const PROGRAM = fileURLToPath(new URL('../support/measure-load.mjs', import.meta.url));
const NAMES = ['a', 'b', 'c', 'd'];
const ELEMENTS = 10_000_000;
const WEIGHT_BYTES = NAMES.length * ELEMENTS * 4;

const weight = () => tl.range(0, ELEMENTS, { dtype: 'float32' });

const FORMATS: Record<string, () => Files | Promise<Files>> = {
  async 'saved_model.pb'() {
    const variables = NAMES.map((name) => tl.tidy(() => tl.variable(weight(), { name })));
    const sum = tl.trace(() => tl.addN(variables), { inputSignature: [] });
    const files = await tl.saveModel({ serving_default: sum });
    for (const each of [sum, ...variables]) each.dispose();
    return files;
  },
  'frozen.pb'() {
    using graph = new tl.Graph();
    using values = weight();
    graph.asDefault(() => NAMES.map((name) => tl.constant(values.data(), { name })));
    return new Map([['frozen.pb', graph.toGraphDef()]]);
  },
  'model.json'() {
    const node = NAMES.map((name) => constant(name, 'DT_FLOAT', [ELEMENTS]));
    const weights = NAMES.map((name) => ({ name, shape: [ELEMENTS], dtype: 'float32' }));
    return tfjsFiles({ modelTopology: { node } }, weights, new Uint8Array(WEIGHT_BYTES), 4 << 20);
  },
};

async function peakOver(source: string, warmUp: string): Promise<number> {
  const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM, source, warmUp]);
  return Number(stdout) / WEIGHT_BYTES;
}

describe.runIf(process.platform === 'linux')('the peak, in sizes of the weights', () => {
  test.each(Object.keys(FORMATS))('%s', async (main) => {
    const files = await FORMATS[main]();
    const small = join(MODELS, 'linear');
    const fromDisk = await peakOver(join(writeFiles(files), main), small);
    // The first request loads Node's HTTP client.
    const warmUp = await serveFiles(filesOf('linear'));
    const fromServer = await peakOver(`${(await serveFiles(files)).url}/${main}`, warmUp.url);
    for (const peak of [fromDisk, fromServer]) {
      expect(peak).toBeGreaterThan(0.9);
      expect(peak).toBeLessThan(main === 'frozen.pb' ? 2.3 : 1.8);
    }
  });
});
