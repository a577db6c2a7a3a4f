// Checks at the WebGPU API that a warm run of some recorded models is a short replay.
// Usage: count-warm-runs.mjs CONFORMANCE_FOLDER
import './default-device.mjs';

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

import * as tl from 'tensorloom';

import { countCalls } from '../../tests/webgpu/support/calls.mjs';

const MOST_DISPATCHES = { tfjs_facemesh: 80, keras3_transformer: 90 };

const data = resolve(process.argv[2]);
const { toTensor } = await import(pathToFileURL(join(data, 'tensors.mjs')));

/** The calls of one run on new feeds, up to its results, which are then read. */
async function countRun(model, { feeds, signature, expected }) {
  const fed = new Map(Object.entries(feeds).map(([key, value]) => [key, toTensor(tl, value)]));
  const options = signature ? { signature } : { outputs: Object.keys(expected) };
  let results;
  const calls = await countCalls(async () => {
    results = Object.values(await model.runAsync(fed, options));
    // What is still queued is submitted by now.
    await new Promise(setImmediate);
  });
  for (const result of results) await result.read();
  tl.dispose([...fed.values(), ...results]);
  return calls;
}

for (const [name, most] of Object.entries(MOST_DISPATCHES)) {
  const folder = join(data, 'models', name);
  const recorded = JSON.parse(readFileSync(join(folder, 'case.json')));
  const model = await tl.loadModel(join(folder, recorded.path), { device: 'webgpu' });
  await countRun(model, recorded);
  const { dispatchWorkgroups, createBuffer, mapAsync, submit } = await countRun(model, recorded);
  console.log(`${name}: ${dispatchWorkgroups} dispatches, of at most ${most}`);
  assert(dispatchWorkgroups > 0 && dispatchWorkgroups <= most);
  assert.deepEqual({ createBuffer, mapAsync, submit }, { createBuffer: 0, mapAsync: 0, submit: 1 });
  model.dispose();
}
// The device would keep Node running.
process.exit();
