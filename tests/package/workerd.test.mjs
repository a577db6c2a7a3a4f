// The installed package in Cloudflare's runtime, which forbids compiling.
import { readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { build } from 'esbuild';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { serve } from '../browser/support/server.mjs';
import { consumer, exercised } from './support/consumer.mjs';
import { app, installApp, startServer } from './support/frameworks.mjs';

const outdir = join(app, 'worker');

beforeAll(async () => {
  await installApp();
  // As Wrangler does.
  const conditions = ['workerd', 'worker', 'browser'];
  const options = { bundle: true, format: 'esm', conditions, loader: { '.wasm': 'copy' } };
  await build({ ...options, entryPoints: [join(app, 'worker.mjs')], outdir });
});

/** The worker's requests can reach only `host`. */
function configuration(compatibility, host) {
  const embed = (kind, name) => `(name = "${name}", ${kind} = embed "${name}")`;
  const wasm = readdirSync(outdir).filter((name) => name.endsWith('.wasm'));
  const modules = [embed('esModule', 'worker.js'), ...wasm.map((name) => embed('wasm', name))];
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (modules = [${modules}], globalOutbound = "files", ${compatibility})),
        (name = "files", external = (address = "${host}", http = ())),
      ],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );`;
}

/** Returns a function that asks the worker for something, and the URL of the models. */
async function startWorker(compatibility) {
  const files = await serve(consumer);
  onTestFinished(files.close);
  const path = join(outdir, 'config.capnp');
  writeFileSync(path, configuration(compatibility, new URL(files.url).host));
  const workerd = createRequire(join(app, 'package.json'))('workerd').default;
  const url = await startServer(workerd, ['serve', path, '--control-fd=1'], /"port":(\d+)/);
  return { ask: async (path) => (await fetch(url + path)).json(), models: files.url };
}

describe.each([
  ['a current date', 'compatibilityDate = "2026-01-01"'],
  ["Node's modules", 'compatibilityDate = "2026-01-01", compatibilityFlags = ["nodejs_compat"]'],
  ['a date before weak references', 'compatibilityDate = "2024-01-01"'],
])('with %s', (_, compatibility) => {
  test('a compiled module runs, and models load from URLs and bytes', async () => {
    const { ask, models } = await startWorker(compatibility);
    expect(await ask('init?module=plain&extras')).toBe(1);
    expect(await ask('exercise')).toEqual(exercised(1));
    expect(await ask(`load?url=${models}saved_model`)).toContain('conditional');
    for (const file of ['frozen.pb', 'strokes.keras', 'model.tflite']) {
      for (const path of [`load?url=${models}${file}`, `load?bytes&url=${models}${file}`]) {
        expect(await ask(path), path).toEqual(['serving_default']);
      }
    }
  });
});

test('a build with threads runs on one, and each module that is missing is named', async () => {
  const { ask } = await startWorker('compatibilityDate = "2026-01-01"');
  expect((await ask('init')).error).toMatch(/tensorloom\.wasm.*wasmModule/);
  expect(await ask('init?module=hdf5')).toEqual({
    code: 'INVALID_ARGUMENT',
    error: expect.stringMatching(/wasmModule.*not one of the builds/),
  });
  expect(await ask('init?module=threads')).toBe(1);
  expect((await ask('exercise')).error).toMatch(/tensorloom\.hdf5\.wasm.*extraModules/);
});
