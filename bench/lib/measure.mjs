// Runs one workload on every library: checks that they agree, then times them in turn.
//
// A workload is { name, target, tolerance?, setUp }. `setUp()` makes the data, and returns
// { expected, tolerance?, copyBytes?, libraries }. `libraries` maps a file in ../peers to a function
// that is given that file's adapter, and returns the ways to do the work: { name: () => values }.
// Each way may be asynchronous. A library's time is that of its fastest way. A workload may also
// name one way as its `baseline`, which then counts as a peer, set `warmUpMs` for every way, and
// have a `note()` to print. A way whose values come in another order has a `reorder(values)`.
// One that `isOptional` is left out if its first call fails.
//
// `target` is the least ratio of a peer's time to ours: one number, or { simd, relaxed } with
// exceptions under peers' labels. A workload that times itself has `measure(rounds)` and `limitMs`.
import { COPY } from './labels.mjs';
import { inBrowser, setting } from './setting.mjs';

const WARM_UP_MS = 150;
const ROUND_MS = 25;
// Long enough for the last library's workers to stop spinning.
const PAUSE_MS = setting.threads > 1 ? 30 : 0;
const BROWSER_ONLY = ['litert'];

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Milliseconds a call, over as many calls as fill `duration`. */
async function timeCalls(run, duration) {
  // Lets finalizers run, so that no library pays for another's garbage.
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  const start = performance.now();
  let calls = 0;
  let elapsed;
  do {
    const result = run();
    if (result instanceof Promise) await result;
    calls++;
    elapsed = performance.now() - start;
  } while (elapsed < duration);
  return elapsed / calls;
}

function requireEqual(actual, expected, tolerance, who) {
  if (actual.length !== expected.length) {
    throw new Error(`${who} gave ${actual.length} values, not ${expected.length}`);
  }
  const wrong = expected.findIndex((value, i) => !(Math.abs(actual[i] - value) <= tolerance));
  if (wrong >= 0) {
    throw new Error(`${who} gave ${actual[wrong]} at ${wrong}, not ${expected[wrong]}`);
  }
}

function memoryCopy(bytes) {
  const from = new Uint8Array(bytes).fill(1);
  const to = new Uint8Array(bytes);
  return { library: COPY, way: 'TypedArray.set', run: () => to.set(from) };
}

/**
 * Returns { name, timings, leftOut }, with a { library, way, ms, firstMs, target } for each way to do
 * the work. `count(call)` is given one more call of each way, and what it returns is the way's `count`.
 */
export async function measureWorkload(workload, rounds, count = (call) => call()) {
  const { name, target, warmUpMs = WARM_UP_MS, baseline, note, setUp } = workload;
  if (workload.measure) {
    const ways = await workload.measure(rounds);
    const timings = ways.map(({ samples, ...way }) => ({ ...way, ms: median(samples) }));
    return { name, limitMs: workload.limitMs, timings };
  }
  const { expected, tolerance = workload.tolerance ?? 0, copyBytes, libraries } = await setUp();
  const ways = [];
  const adapters = [];
  for (const [file, prepare] of Object.entries(libraries)) {
    if (BROWSER_ONLY.includes(file) && !inBrowser) continue;
    const adapter = await import(`../peers/${file}.mjs`);
    adapters.push(adapter);
    for (const [way, run] of Object.entries(await prepare(adapter))) {
      ways.push({ library: way === baseline ? way : adapter.label, way, run });
    }
  }
  const check = ({ library, way, run }, values) =>
    requireEqual(
      run.reorder?.(values) ?? values,
      expected,
      tolerance,
      `${name}: ${library} (${way})`,
    );

  const [contenders, leftOut] = [[], []];
  for (const each of ways) {
    try {
      const start = performance.now();
      const values = await each.run();
      const firstMs = performance.now() - start;
      check(each, values);
      contenders.push({ ...each, firstMs });
    } catch (error) {
      if (!each.run.isOptional) throw error;
      leftOut.push({ library: each.library, way: each.way, reason: error.message });
    }
  }
  const timed = copyBytes ? [...contenders, memoryCopy(copyBytes)] : contenders;
  if (warmUpMs > 0) for (const { run } of timed) await timeCalls(run, warmUpMs);
  const samples = timed.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < timed.length; turn++) {
      const i = (round + turn) % timed.length;
      samples[i].push(await timeCalls(timed[i].run, ROUND_MS));
    }
  }
  for (const each of contenders)
    each.count = await count(async () => check(each, await each.run()));

  for (const adapter of adapters) await adapter.releaseResidents();
  const timings = timed.map(({ library, way, firstMs, count }, i) => ({
    library,
    way,
    ms: median(samples[i]),
    firstMs,
    count,
  }));
  const targets = typeof target === 'object' ? target : { [setting.simd]: target };
  for (const timing of timings) timing.target = targets[timing.library] ?? targets[setting.simd];
  return { name, timings, leftOut, note: await note?.() };
}
