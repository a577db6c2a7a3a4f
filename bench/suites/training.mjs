// One optimizer step on sum(square(gather(table, ids))), with 256 ids and rows of 64 floats. Each
// call takes the next of many batches from JavaScript, so rows are not in the cache, and reads the loss.
import { randomFloats, randomIndices } from '../lib/random.mjs';
import { inBrowser } from '../lib/setting.mjs';

const WIDTH = 64;
const BATCH = 256;
const NUM_BATCHES = 1024;
// The table repeats after this many rows, which makes a large one quick to fill.
const DISTINCT_ROWS = 10_000;
// Small, so that the loss stays known however many steps a library gets through.
const TIMED_RATE = 1e-6;
// Training runs for long, and the engine takes thousands of steps to optimize all of one.
const TIMING = { tolerance: 0.02, warmUpMs: 3000 };

function makeData(rows) {
  const block = randomFloats(DISTINCT_ROWS * WIDTH);
  const values = new Float32Array(rows * WIDTH);
  for (let at = 0; at < values.length; at += block.length) values.set(block, at);
  const rowLosses = new Float64Array(DISTINCT_ROWS);
  block.forEach((value, i) => (rowLosses[Math.floor(i / WIDTH)] += value * value));
  const allIds = randomIndices(NUM_BATCHES * BATCH, rows);
  const batches = Array.from({ length: NUM_BATCHES }, (_, i) => {
    const ids = allIds.slice(i * BATCH, (i + 1) * BATCH);
    return { ids, loss: ids.reduce((sum, id) => sum + rowLosses[id % DISTINCT_ROWS], 0) };
  });
  return { values, shape: [rows, WIDTH], batches };
}

/** A way to do the work, which gives the loss as a share of the right one. */
function overBatches({ batches }, step) {
  let calls = 0;
  return () => {
    const { ids, loss } = batches[calls++ % batches.length];
    return [step(ids) / loss];
  };
}

/** Throws unless a step that should halve each row leaves a quarter of the loss. */
function requireLearning(makeStep) {
  const ids = Int32Array.from({ length: BATCH }, (_, i) => 3 * i);
  const step = makeStep(0.25);
  const [before, after] = [step(ids), step(ids)];
  if (Math.abs(after / before - 0.25) < 1e-4) return;
  throw new Error(`A step took the loss from ${before} to ${after}, not to a quarter of it`);
}

function tensorloomStep({ tl, keepResident, read }, { values, shape }, settings) {
  const { optimizer: kind = 'SGD', learningRate = TIMED_RATE, lazy, traced } = settings;
  const table = keepResident(tl.variable(values, { shape }));
  const optimizer = keepResident(new tl.optimizers[kind]({ learningRate, lazy }));
  const eager = (ids) =>
    optimizer.minimize(() => tl.reduceSum(tl.square(tl.gather(table, ids))), [table]);
  const step = traced ? keepResident(tl.trace(eager)) : eager;
  return (ids) => read(() => step(tl.tensor(ids)))[0];
}

function jaxStep({ np, jit, valueAndGrad, keepResident }, { values, shape }, learningRate) {
  const lossOf = (table, ids) => np.square(np.take(table, ids, 0)).sum();
  const step = keepResident(
    jit((table, ids) => {
      const [loss, gradient] = valueAndGrad(lossOf)(table.ref, ids);
      return [loss, table.sub(gradient.mul(learningRate))];
    }),
  );
  let table = np.array(values, { shape });
  keepResident({ dispose: () => table.dispose() });
  return (ids) => {
    const [loss, next] = step(table, np.array(ids));
    table = next;
    return loss.dataSync()[0];
  };
}

function againstJax({ name, target, traced, note }) {
  function setUp() {
    const data = makeData(100_000);
    const checked = (makeStep) => {
      requireLearning(makeStep);
      return { step: overBatches(data, makeStep(TIMED_RATE)) };
    };
    const libraries = {
      tensorloom: (adapter) =>
        checked((learningRate) => tensorloomStep(adapter, data, { learningRate, traced })),
      jax: (adapter) => checked((learningRate) => jaxStep(adapter, data, learningRate)),
    };
    return { expected: [1], libraries };
  }
  return { name, target, ...TIMING, setUp, note };
}

/** The ratio is the small table's time over the large one's, so 0.5 is twice as slow. */
function scaling(settings) {
  const baseline = '10,000 rows';
  function setUp() {
    const way = (adapter, data) => overBatches(data, tensorloomStep(adapter, data, settings));
    const tensorloom = (adapter) => ({
      [baseline]: way(adapter, makeData(10_000)),
      large: way(adapter, makeData(1_000_000)),
    });
    return { expected: [1], libraries: { tensorloom } };
  }
  const name = `Eager ${settings.lazy ? 'lazy ' : ''}${settings.optimizer}, 1,000,000 rows`;
  return { name, target: 0.5, ...TIMING, baseline, setUp };
}

async function measureMemoryGrowth() {
  const adapter = await import('../peers/tensorloom.mjs');
  const data = makeData(100_000);
  const step = overBatches(data, tensorloomStep(adapter, data, {}));
  const useAfter = (steps) => {
    for (let i = 0; i < steps; i++) step();
    return { ...adapter.tl.memory(), resident: process.memoryUsage.rss() };
  };
  const [before, after] = [useAfter(20_000), useAfter(100_000)];
  adapter.releaseResidents();
  const growth = (key) => after[key] - before[key];
  return (
    `Growth over 100,000 eager steps: ${growth('numTensors')} tensors, ${growth('numBytes')} bytes ` +
    `in buffers, ${(growth('resident') / 2 ** 20).toFixed(1)} MiB in the whole process.`
  );
}

export default [
  againstJax({
    name: 'Eager SGD, 100,000 rows',
    target: 100,
    note: inBrowser ? undefined : measureMemoryGrowth,
  }),
  againstJax({ name: 'Traced SGD, 100,000 rows', traced: true }),
  ...[{ optimizer: 'SGD' }, { optimizer: 'Adagrad' }, { optimizer: 'Adam', lazy: true }].map(
    scaling,
  ),
];
