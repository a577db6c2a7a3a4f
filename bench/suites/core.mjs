// Gathers, slices and the cost of an eager op, in float32. Large operands stay resident, small ones
// come from JavaScript in every call, and the result is read back into a typed array.
import { randomFloats, randomIndices } from '../lib/random.mjs';

const product = (dims) => dims.reduce((a, b) => a * b, 1);

function gatherWorkload({ name, target, shape, axis, count }) {
  function setUp() {
    const values = randomFloats(product(shape));
    const indices = randomIndices(count, shape[axis]);
    const inner = product(shape.slice(axis + 1));
    const expected = new Float32Array((values.length / shape[axis]) * count).map((_, i) => {
      const slice = Math.floor(i / inner);
      const source = Math.floor(slice / count) * shape[axis] + indices[slice % count];
      return values[source * inner + (i % inner)];
    });
    const libraries = {
      tensorloom({ tl, resident, read }) {
        const x = resident(values, shape);
        return { gather: () => read(() => tl.gather(x, indices, { axis })) };
      },
      tfjs({ tf, resident, read }) {
        const x = resident(values, shape);
        return { gather: () => read(() => tf.gather(x, tf.tensor1d(indices, 'int32'), axis)) };
      },
      async onnxruntime({ node, runner, tensor }) {
        const gatherWith = (op) =>
          runner(
            [node(op, ['x', 'indices'], 'y', { axis })],
            { x: tensor(values, shape) },
            { indices: tensor(indices) },
          );
        const ways = { Gather: await gatherWith('Gather') };
        if (shape.length === 1) ways.GatherElements = await gatherWith('GatherElements');
        return ways;
      },
      jax({ np, resident, eagerAndCompiled }) {
        const x = resident(values, shape);
        return eagerAndCompiled(
          (params, picked) => np.take(params, picked, axis),
          (take) => take(x.ref, np.array(indices)).dataSync(),
        );
      },
    };
    return { expected, copyBytes: expected.byteLength, libraries };
  }
  return { name, target, setUp };
}

function setUpStridedSlice() {
  const size = 1024;
  const half = size / 2;
  const shape = [size, size];
  const values = randomFloats(size * size);
  const expected = new Float32Array(half * half).map(
    (_, i) => values[2 * Math.floor(i / half) * size + 2 * (i % half)],
  );
  const libraries = {
    tensorloom({ resident, read }) {
      const x = resident(values, shape);
      return { slice: () => read(() => x.slice('::2, ::2')) };
    },
    tfjs({ tf, resident, read }) {
      const x = resident(values, shape);
      const pairs = [half, 2, half, 2];
      return {
        stridedSlice: () => read(() => tf.stridedSlice(x, [0, 0], shape, [2, 2])),
        slice: () => read(() => tf.slice(tf.reshape(x, pairs), [0, 0, 0, 0], [half, 1, half, 1])),
      };
    },
    onnxruntime: async ({ int64s, node, runner, tensor }) => ({
      // With nothing fed, the slice would be computed once, as the model loads.
      Slice: await runner(
        [node('Slice', ['x', 'starts', 'ends', 'axes', 'steps'], 'y')],
        {
          x: tensor(values, shape),
          ends: int64s(...shape),
          axes: int64s(0, 1),
          steps: int64s(2, 2),
        },
        { starts: int64s(0, 0) },
      ),
    }),
    jax({ resident, eagerAndCompiled }) {
      const x = resident(values, shape);
      // Its slices have no step.
      return eagerAndCompiled(
        (input) => input.reshape([half, 2, half, 2]).slice([], 0, [], 0),
        (slice) => slice(x.ref).dataSync(),
      );
    },
  };
  return { expected, copyBytes: expected.byteLength, libraries };
}

function setUpChainedAdds() {
  const adds = 100;
  const values = Float32Array.of(1, 2, 3, 4);
  const chain = (x, add) => {
    let sum = x;
    for (let i = 0; i < adds; i++) sum = add(sum, x);
    return sum;
  };
  const libraries = {
    tensorloom: ({ tl, read }) => ({ add: () => read(() => chain(tl.tensor(values), tl.add)) }),
    tfjs: ({ tf, read }) => ({ add: () => read(() => chain(tf.tensor(values), tf.add)) }),
    // It has no eager mode. The nearest is one run for each add.
    async onnxruntime({ createSession, node, tensor }) {
      const x = tensor(values);
      const session = await createSession([node('Add', ['sum', 'x'], 'y')], {}, { sum: x, x });
      return {
        async Add() {
          let sum = x;
          for (let i = 0; i < adds; i++) sum = (await session.run({ sum, x })).y;
          return sum.data;
        },
      };
    },
    jax: ({ np }) => ({
      add() {
        const x = np.array(values);
        const sum = chain(x.ref, (total) => total.add(x.ref));
        x.dispose();
        return sum.dataSync();
      },
    }),
  };
  const expected = values.map((value) => value * (adds + 1));
  return { expected, copyBytes: adds * values.byteLength, libraries };
}

export default [
  gatherWorkload({
    name: 'Gather 4,096 rows from [100000, 64]',
    target: 1.2,
    shape: [100_000, 64],
    axis: 0,
    count: 4096,
  }),
  gatherWorkload({
    name: 'Gather 262,144 elements from 1,048,576',
    target: 1.5,
    shape: [1_048_576],
    axis: 0,
    count: 262_144,
  }),
  gatherWorkload({
    name: 'Gather 1,024 columns from [256, 4096]',
    target: 2,
    shape: [256, 4096],
    axis: 1,
    count: 1024,
  }),
  { name: 'Slice [::2, ::2] of [1024, 1024]', target: 1.5, setUp: setUpStridedSlice },
  { name: '100 chained eager adds of 4 floats', target: 4, setUp: setUpChainedAdds },
];
