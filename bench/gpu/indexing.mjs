// Work on float32 tensors that stay on the GPU, indices included. Each way makes its call many
// times and then reads a little of the last result, so that waiting for the GPU is a small part.
import { randomFloats, randomIndices } from '../lib/random.mjs';
import { sized } from './options.mjs';

const REPEATS = sized(16, 2);
const ROWS = sized(100_000, 10_000);
const GATHERED_ROWS = sized(65_536, 4096);
const TARGET = 1.5;
const WIDTH = 64;

/** The last result of many calls. The others are freed. */
function lastOf(compute) {
  for (let i = 1; i < REPEATS; i++) compute().dispose();
  return compute();
}

function setUpRowGather() {
  const [rows, count] = [ROWS, GATHERED_ROWS];
  const values = randomFloats(rows * WIDTH);
  const indices = randomIndices(count, rows);
  const last = indices.at(-1) * WIDTH;
  const expected = values.slice(last, last + WIDTH);
  const libraries = {
    'tensorloom-gpu'({ tl, resident, readRow }) {
      const [x, ids] = [resident(values, [rows, WIDTH]), resident(indices, [count])];
      return {
        gather: () =>
          readRow(
            lastOf(() => tl.gather(x, ids)),
            count - 1,
          ),
      };
    },
    'tfjs-gpu'({ tf, resident, readRow }) {
      const [x, ids] = [resident(values, [rows, WIDTH]), resident(indices, [count])];
      return {
        gather: () =>
          readRow(
            lastOf(() => tf.gather(x, ids)),
            count - 1,
          ),
      };
    },
    'jax-gpu'({ np, resident, eagerAndCompiled, realize, readRow }) {
      const [x, ids] = [resident(values, [rows, WIDTH]), resident(indices, [count])];
      return eagerAndCompiled(
        (params, picked) => np.take(params, picked, 0),
        (take) =>
          readRow(
            lastOf(() => realize(take(x.ref, ids.ref))),
            count - 1,
          ),
      );
    },
    'gpu-copy': ({ copier }) => ({ copy: copier(4 * count * WIDTH, REPEATS, expected) }),
  };
  return { expected, libraries };
}

function setUpRowUpdate() {
  const [shape, first, count] = [[8192, 512], 1000, 16];
  const values = randomFloats(shape[0] * shape[1]);
  const patch = randomFloats(count * shape[1]);
  const expected = patch.slice(0, shape[1]);
  const operands = (resident) => [resident(values, shape), resident(patch, [count, shape[1]])];
  const libraries = {
    'tensorloom-gpu'({ resident, readRow }) {
      const [x, rows] = operands(resident);
      return {
        withSlice: () =>
          readRow(
            lastOf(() => x.withSlice(`${first}:${first + count}`, rows)),
            first,
          ),
      };
    },
    'tfjs-gpu'({ tf, resident, readRow }) {
      const [x, rows] = operands(resident);
      const ids = resident(
        new Int32Array(count).map((_, i) => first + i),
        [count, 1],
      );
      const joined = () =>
        tf.tidy(() => tf.concat([tf.slice(x, 0, first), rows, tf.slice(x, first + count)]));
      return {
        concat: () => readRow(lastOf(joined), first),
        tensorScatterUpdate: () =>
          readRow(
            lastOf(() => tf.tensorScatterUpdate(x, ids, rows)),
            first,
          ),
      };
    },
    'jax-gpu'({ np, resident, eagerAndCompiled, realize, readRow }) {
      const [x, rows] = operands(resident);
      return eagerAndCompiled(
        (input, value) =>
          np.concatenate([input.ref.slice([0, first]), value, input.slice([first + count])]),
        (update) =>
          readRow(
            lastOf(() => realize(update(x.ref, rows.ref))),
            first,
          ),
      );
    },
    'gpu-copy': ({ copier }) => ({ copy: copier(values.byteLength, REPEATS, expected) }),
  };
  return { expected, libraries };
}

function setUpEmbeddingStep() {
  const shape = [ROWS, WIDTH];
  // Too small to change a float32, so that the loss stays known however many steps are taken.
  const rate = 1e-12;
  const values = randomFloats(shape[0] * WIDTH);
  const indices = randomIndices(256, shape[0]);
  const squares = (id) =>
    values.subarray(id * WIDTH, (id + 1) * WIDTH).reduce((sum, x) => sum + x * x, 0);
  const libraries = {
    'tensorloom-gpu'({ tl, resident, keepResident, read }) {
      const table = keepResident(tl.variable(resident(values, shape)));
      const ids = resident(indices, [256]);
      const sgd = keepResident(new tl.optimizers.SGD({ learningRate: rate }));
      const step = keepResident(
        tl.trace((batch) =>
          sgd.minimize(() => tl.reduceSum(tl.square(tl.gather(table, batch))), [table]),
        ),
      );
      return { traced: () => read(lastOf(() => step(ids))) };
    },
    'tfjs-gpu'({ tf, resident, keepResident, read }) {
      const table = keepResident(tf.variable(resident(values, shape)));
      const ids = resident(indices, [256]);
      const sgd = keepResident(tf.train.sgd(rate));
      const loss = () => tf.sum(tf.square(tf.gather(table, ids)));
      return { minimize: () => read(lastOf(() => sgd.minimize(loss, true, [table]))) };
    },
    'jax-gpu'({ np, jit, valueAndGrad, resident, keepResident, realize }) {
      const lossOf = (table, ids) => np.square(np.take(table, ids, 0)).sum();
      const step = keepResident(
        jit((table, ids) => {
          const [loss, gradient] = valueAndGrad(lossOf)(table.ref, ids);
          return [loss, table.sub(gradient.mul(rate))];
        }),
      );
      const ids = resident(indices, [256]);
      let table = resident(values, shape).ref;
      keepResident({ dispose: () => table.dispose() });
      const once = () => {
        const [loss, next] = step(table, ids.ref);
        table = realize(next);
        return loss;
      };
      return { jit: () => lastOf(once).data() };
    },
  };
  return { expected: [indices.reduce((sum, id) => sum + squares(id), 0)], libraries };
}

export default [
  {
    name: `Gather ${GATHERED_ROWS} rows from [${ROWS}, ${WIDTH}], ${REPEATS} times`,
    target: TARGET,
    setUp: setUpRowGather,
  },
  {
    name: `Replace 16 rows of [8192, 512], input kept, ${REPEATS} times`,
    target: TARGET,
    setUp: setUpRowUpdate,
  },
  {
    name: `SGD step, 256 ids of [${ROWS}, ${WIDTH}], ${REPEATS} times`,
    target: TARGET,
    tolerance: 0.1,
    setUp: setUpEmbeddingStep,
  },
];
