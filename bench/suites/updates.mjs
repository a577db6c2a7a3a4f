// Replacing 16 rows of a float32 [2048, 512]: in a pair of caches that are written in turn, as a
// decoder writes its keys and values, and in a tensor that must stay as it is. The rows come from
// JavaScript in every call.
import { randomFloats } from '../lib/random.mjs';

const [HEIGHT, WIDTH, COUNT] = [2048, 512, 16];
const SHAPE = [HEIGHT, WIDTH];
const ROWS_SHAPE = [COUNT, WIDTH];
const BYTES = HEIGHT * WIDTH * 4;
const PAIR = [0, 1];

/** Two arrays of `height` rows, with different values. */
function randomPair(height) {
  const both = randomFloats(2 * height * WIDTH);
  return PAIR.map((i) => both.slice(i * height * WIDTH, (i + 1) * height * WIDTH));
}

const rowNumbers = (first) => Int32Array.from({ length: COUNT }, (_, i) => first + i);

async function mapValues(object, change) {
  const entries = [];
  for (const [name, value] of Object.entries(object)) entries.push([name, await change(value)]);
  return Object.fromEntries(entries);
}

// Each peer's ways to get `x` with `rows` from row `first` on. None can write to a tensor.
const tfjsUpdates = (tf) => ({
  tensorScatterUpdate: (x, first, rows) =>
    tf.tensorScatterUpdate(x, tf.tensor(rowNumbers(first), [COUNT, 1]), rows),
  concat: (x, first, rows) => tf.concat([tf.slice(x, 0, first), rows, tf.slice(x, first + COUNT)]),
});

const jaxUpdate = (np, x, first, rows) =>
  np.concatenate([x.ref.slice([0, first]), rows, x.slice([first + COUNT])]);

// TensorScatter is made for caches, and needs a batch axis. `at` gives the op's positions.
const onnxUpdates = ({ int64s, node, tensor }) => ({
  ScatterND: {
    batch: [],
    at: (first) => tensor(int64s(...rowNumbers(first)).data, [COUNT, 1]),
    update: (x, at, rows, output) => node('ScatterND', [x, at, rows], output),
  },
  TensorScatter: {
    batch: [1],
    options: { opset: 24 },
    at: (first) => int64s(first),
    update: (x, at, rows, output) => node('TensorScatter', [x, rows, at], output),
  },
});

function setUpCaches() {
  // Calls write on either side of a boundary by turns, and read the two rows that meet there.
  const firsts = [1000, 1000 + COUNT];
  const shown = firsts[1] - 1;
  const lastRow = (COUNT - 1) * WIDTH;
  const [caches, rows] = [randomPair(HEIGHT), randomPair(COUNT)];
  for (const each of rows) each[0] = each[lastRow] = 0;
  const expected = Float32Array.from(
    rows.flatMap((each) => [...each.subarray(lastRow), ...each.subarray(0, WIDTH)]),
  );

  // Rows carry their call's number, so the result is right only if it has this call's rows and the
  // last one's. `step(first)` gives the two rows of each cache.
  async function numbered(step) {
    const written = [0, 0];
    let calls = 0;
    const withoutNumbers = (values) => {
      for (let row = 0; row < 4; row++) values[row * WIDTH] -= written[row % 2];
      return values;
    };
    const run = () => {
      const side = ++calls % 2;
      written[side] = calls;
      for (const each of rows) each[0] = each[lastRow] = calls;
      const values = step(firsts[side]);
      return values instanceof Promise ? values.then(withoutNumbers) : withoutNumbers(values);
    };
    await run();
    return run;
  }

  const libraries = {
    async tensorloom({ tl, keepResident, read, resident }) {
      const variables = caches.map((each) => keepResident(tl.variable(resident(each, SHAPE))));
      const update = (first) =>
        variables.map((cache, i) => {
          cache.assignSlice(`${first}:${first + COUNT}`, tl.tensor(rows[i], { shape: ROWS_SHAPE }));
          return cache.read().slice(`${shown}:${shown + 2}`);
        });
      return { assignSlice: await numbered((first) => read(() => tl.concat(update(first), 0))) };
    },
    tfjs({ tf, keepResident, read, resident }) {
      return mapValues(tfjsUpdates(tf), (update) => {
        const variables = caches.map((each) => keepResident(tf.variable(resident(each, SHAPE))));
        const updateAll = (first) =>
          variables.map((cache, i) => {
            cache.assign(update(cache, first, tf.tensor(rows[i], ROWS_SHAPE)));
            return tf.slice(cache, shown, 2);
          });
        return numbered((first) => read(() => tf.concat(updateAll(first))));
      });
    },
    // Nothing that changes can stay in its runtime between runs. So the caches either pass in and
    // out, or are written in JavaScript and only pass in.
    async onnxruntime(ort) {
      const { createSession, int64s, node, tensor } = ort;
      const picked = { shown: int64s(shown, shown + 1) };
      const pick = (names, axis) => [
        ...PAIR.map((i) => node('Gather', [names[i], 'shown'], `shown${i}`, { axis })),
        node('Concat', ['shown0', 'shown1'], 'y', { axis }),
      ];
      const ways = await mapValues(onnxUpdates(ort), async ({ batch, options, at, update }) => {
        const [x0, x1] = caches.map((each) => tensor(each, [...batch, ...SHAPE]));
        const [rows0, rows1] = rows.map((each) => tensor(each, [...batch, ...ROWS_SHAPE]));
        const feeds = { x0, x1, rows0, rows1, at: at(firsts[0]) };
        const outputs = ['next0', 'next1'];
        const updates = PAIR.map((i) => update(`x${i}`, 'at', `rows${i}`, outputs[i]));
        const nodes = [...updates, ...pick(outputs, batch.length)];
        const session = await createSession(nodes, picked, feeds, { ...options, outputs });
        return numbered(async (first) => {
          const { y, next0, next1 } = await session.run({ ...feeds, at: at(first) }, ort.QUIET);
          Object.assign(feeds, { x0: next0, x1: next1 });
          return y.data;
        });
      });
      const [x0, x1] = caches.map((each) => tensor(each.slice(), SHAPE));
      const readRows = await ort.runner(pick(['x0', 'x1'], 0), picked, { x0, x1 });
      ways['TypedArray.set'] = await numbered((first) => {
        [x0, x1].forEach((cache, i) => cache.data.set(rows[i], first * WIDTH));
        return readRows();
      });
      return ways;
    },
    jax({ np, jit, keepResident }) {
      const eager = (first, pair, pairOfRows) => {
        const next = PAIR.map((i) => jaxUpdate(np, pair[i], first, pairOfRows[i]));
        return [next, np.concatenate(next.map((cache) => cache.ref.slice([shown, shown + 2])))];
      };
      return mapValues({ eager, jit: keepResident(jit(eager, { staticArgnums: [0] })) }, (step) => {
        let pair = caches.map((each) => np.array(each, { shape: SHAPE }));
        keepResident({ dispose: () => pair.forEach((cache) => cache.dispose()) });
        return numbered((first) => {
          const pairOfRows = rows.map((each) => np.array(each, { shape: ROWS_SHAPE }));
          const [next, values] = step(first, pair, pairOfRows);
          pair = next;
          return values.dataSync();
        });
      });
    },
  };
  return { expected, copyBytes: 2 * BYTES, libraries };
}

// One call starts from the caches as they were, makes every step, and reads a column of each.
function setUpLoop() {
  const firsts = Array.from({ length: 32 }, (_, step) => (step + 1) * COUNT);
  const [caches, rows] = [randomPair(HEIGHT), randomPair(COUNT)];
  const expected = Float32Array.from(
    PAIR.flatMap((i) => {
      const cache = caches[i].slice();
      for (const first of firsts) cache.set(rows[i], first * WIDTH);
      return Array.from({ length: HEIGHT }, (_, row) => cache[row * WIDTH]);
    }),
  );
  const libraries = {
    tensorloom({ tl, keepResident, read, resident }) {
      const initial = caches.map((each) => resident(each, SHAPE));
      const loop = (keys, values, ...pairOfRows) => {
        const [, ...pair] = tl.whileLoop(
          (first) => tl.lessEqual(first, firsts.at(-1)),
          (first, ...pair) => {
            const end = tl.add(first, COUNT);
            const range = [first, end].map((each) => tl.reshape(each, [1]));
            const update = (x, i) => tl.tensorStridedSliceUpdate(x, ...range, [1], pairOfRows[i]);
            return [end, ...pair.map(update)];
          },
          [firsts[0], keys, values],
        );
        const columns = pair.map((cache) => cache.slice(':, 0'));
        return tl.concat(columns, 0);
      };
      const traced = keepResident(tl.trace(loop));
      const pairOfRows = () => rows.map((each) => tl.tensor(each, { shape: ROWS_SHAPE }));
      return { whileLoop: () => read(() => traced(...initial, ...pairOfRows())) };
    },
    tfjs({ tf, read, resident }) {
      const initial = caches.map((each) => resident(each, SHAPE));
      const loop = (update) => {
        const pairOfRows = rows.map((each) => tf.tensor(each, ROWS_SHAPE));
        let pair = initial;
        for (const first of firsts) {
          const next = tf.tidy(() => PAIR.map((i) => update(pair[i], first, pairOfRows[i])));
          if (pair !== initial) tf.dispose(pair);
          pair = next;
        }
        return tf.concat(pair.map((cache) => tf.slice(cache, [0, 0], [HEIGHT, 1])));
      };
      return mapValues(tfjsUpdates(tf), (update) => () => read(() => loop(update)));
    },
    // The steps are written out, which lets it plan to update in place.
    onnxruntime(ort) {
      const { int64s, node, runner, tensor } = ort;
      return mapValues(onnxUpdates(ort), ({ batch, options, at, update }) => {
        const [x0, x1] = caches.map((each) => tensor(each, [...batch, ...SHAPE]));
        const [rows0, rows1] = rows.map((each) => tensor(each, [...batch, ...ROWS_SHAPE]));
        const cache = (i, step) => (step === 0 ? `x${i}` : `x${i}_${step}`);
        const nodes = [
          ...firsts.flatMap((_, step) =>
            PAIR.map((i) => update(cache(i, step), `at${step}`, `rows${i}`, cache(i, step + 1))),
          ),
          ...PAIR.map((i) =>
            node('Gather', [cache(i, firsts.length), 'column'], `column${i}`, { axis: -1 }),
          ),
          node('Concat', ['column0', 'column1'], 'y', { axis: 0 }),
        ];
        const positions = Object.fromEntries(firsts.map((first, step) => [`at${step}`, at(first)]));
        const residents = { x0, x1, column: int64s(0), ...positions };
        return runner(nodes, residents, { rows0, rows1 }, options);
      });
    },
    jax({ np, eagerAndCompiled, resident }) {
      const initial = caches.map((each) => resident(each, SHAPE));
      const loop = (pair, pairOfRows) => {
        for (const first of firsts) {
          pair = PAIR.map((i) => jaxUpdate(np, pair[i], first, pairOfRows[i].ref));
        }
        for (const each of pairOfRows) each.dispose();
        return np.concatenate(pair.map((cache) => cache.slice([], 0)));
      };
      return eagerAndCompiled(loop, (run) => {
        const pair = initial.map((cache) => cache.ref);
        const pairOfRows = rows.map((each) => np.array(each, { shape: ROWS_SHAPE }));
        return run(pair, pairOfRows).dataSync();
      });
    },
  };
  return { expected, copyBytes: 2 * BYTES, libraries };
}

// The input is kept, so every library copies it.
function setUpEagerUpdate() {
  const [first, shown] = [1000, 1003];
  const [[values], [rows]] = [randomPair(HEIGHT), randomPair(COUNT)];
  const expected = rows.slice((shown - first) * WIDTH, (shown - first + 1) * WIDTH);
  const libraries = {
    tensorloom({ tl, resident, read }) {
      const x = resident(values, SHAPE);
      const update = () => {
        const value = tl.tensor(rows, { shape: ROWS_SHAPE });
        return tl.tensorStridedSliceUpdate(x, [first], [first + COUNT], [1], value);
      };
      return { tensorStridedSliceUpdate: () => read(() => update().slice(`${shown}`)) };
    },
    tfjs({ tf, resident, read }) {
      const x = resident(values, SHAPE);
      const rowOf = (update) => tf.slice(update(x, first, tf.tensor(rows, ROWS_SHAPE)), shown, 1);
      return mapValues(tfjsUpdates(tf), (update) => () => read(() => rowOf(update)));
    },
    // Its tensors cannot stay in the runtime between runs, so the model also picks the row.
    onnxruntime(ort) {
      const { int64s, node, runner, tensor } = ort;
      return mapValues(onnxUpdates(ort), ({ batch, options, at, update }) => {
        const pick = node('Gather', ['all', 'shown'], 'y', { axis: batch.length });
        return runner(
          [update('x', 'at', 'rows', 'all'), pick],
          { x: tensor(values, [...batch, ...SHAPE]) },
          { at: at(first), rows: tensor(rows, [...batch, ...ROWS_SHAPE]), shown: int64s(shown) },
          options,
        );
      });
    },
    jax({ np, resident, eagerAndCompiled }) {
      const x = resident(values, SHAPE);
      return eagerAndCompiled(
        (input, value) => jaxUpdate(np, input, first, value),
        (update) =>
          update(x.ref, np.array(rows, { shape: ROWS_SHAPE }))
            .slice(shown)
            .dataSync(),
      );
    },
  };
  return { expected, copyBytes: BYTES, libraries };
}

export default [
  {
    name: 'Replace 16 rows in each of two [2048, 512] variables',
    target: 3,
    warmUpMs: 600,
    setUp: setUpCaches,
  },
  { name: '32 such steps in one traced loop', setUp: setUpLoop },
  { name: 'Replace 16 rows of an eager tensor that is kept', setUp: setUpEagerUpdate },
];
