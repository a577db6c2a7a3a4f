// Does all that a user can with the files in each message. Anything but a result or a refusal is a
// problem, and so is memory that is not given back.
import * as tl from 'tensorloom';

import { decodeFolder } from '../support/folders.mjs';

const MAX_ELEMENTS = 1000;
// A graph is free to loop for ever.
const RUN_MS = 2000;

/** Adds how `action` ends to `steps`, and returns its result if it has one. */
async function attempt(steps, action) {
  try {
    const result = await action();
    steps.push('loaded');
    return result;
  } catch (error) {
    if (!(error instanceof tl.OpError) || /INTERNAL|UNKNOWN/.test(error.code)) throw error;
    steps.push(error.message.replace(/'.*'|".*"|\[.*\]|\d+/gs, '').slice(0, 40));
  }
}

function feedsFor({ inputs }) {
  const feeds = Object.create(null);
  for (const [key, { dtype, shape }] of Object.entries(inputs)) {
    const dims = (shape ?? []).map((size) => size ?? 3);
    if (dims.reduce((a, b) => a * b, 1) > MAX_ELEMENTS) continue;
    feeds[key] = dtype === 'string' ? tl.fill(dims, 'good') : tl.ones(dims, { dtype });
  }
  return feeds;
}

async function run(model, signature) {
  const feeds = tl.tidy(() => feedsFor(model.signatures[signature]));
  const timer = setTimeout(() => model.dispose(), RUN_MS);
  try {
    tl.dispose(await model.runAsync(feeds, { signature }));
  } finally {
    clearTimeout(timer);
    tl.dispose(feeds);
  }
}

async function use(model, steps) {
  await attempt(steps, () => model.variables.map(String));
  for (const signature of (await attempt(steps, () => Object.keys(model.signatures))) ?? []) {
    await attempt(steps, () => run(model, signature));
    await attempt(steps, () => tl.freeze(model, { signature }));
  }
  await attempt(steps, () => model.save());
}

async function trial(files) {
  const steps = [];
  const model = await attempt(steps, () =>
    tl.loadModel(files, { signal: AbortSignal.timeout(RUN_MS) }),
  );
  if (model) await use(model, steps).finally(() => model.dispose());
  if ([...files.keys()].some((name) => name.endsWith('.index'))) {
    await attempt(steps, async () => tl.dispose([...(await tl.readCheckpoint(files)).values()]));
  }
  return [...new Set(steps)].join();
}

process.on('message', async (input) => {
  await tl.init();
  const before = tl.memory().numTensors;
  try {
    const outcome = await trial(decodeFolder(input));
    const leaks = tl.memory().numTensors > before;
    process.send(leaks ? { problem: `Tensors leak after: ${outcome}` } : { outcome });
  } catch (error) {
    process.send({ problem: error.stack });
  }
});
