// Products of square float32 matrices. The right one stays resident, the left one comes from
// JavaScript in every call, and the whole result is read back.
import { node } from '../lib/onnx.mjs';
import { randomFloats } from '../lib/random.mjs';
import { sized } from './options.mjs';
import { loadingWay, onnxWays } from './ways.mjs';

async function setUpProduct(side) {
  const shape = [side, side];
  const both = randomFloats(2 * side * side).map((value) => value - 0.5);
  const [x, w] = [both.slice(0, side * side), both.slice(side * side)];
  const input = { values: x, shape };
  const libraries = {
    'tensorloom-gpu': ({ tl, resident, read }) => ({
      matmul: loadingWay(() => {
        const weights = resident(w, shape);
        return async () => [await read(tl.tidy(() => tl.matmul(tl.tensor(x, { shape }), weights)))];
      }),
    }),
    'tfjs-gpu': ({ tf, resident, read }) => ({
      matMul: loadingWay(() => {
        const weights = resident(w, shape);
        return async () => [await read(tf.tidy(() => tf.matMul(tf.tensor(x, shape), weights)))];
      }),
    }),
    'onnxruntime-gpu'(adapter) {
      const formOf = (op) => ({
        nodes: [node(op, ['x', 'w'], 'y')],
        residents: { w: adapter.tensor(w, shape) },
      });
      return onnxWays(adapter, { MatMul: formOf('MatMul'), Gemm: formOf('Gemm') }, input, [shape]);
    },
    'jax-gpu'({ np, loadModel }) {
      const compute = ([right], left) => [np.matmul(left, right.ref)];
      return {
        jit: loadingWay(() => loadModel({ weights: [{ values: w, shape }], compute }, input)),
      };
    },
  };
  // The CPU backend is the reference, and the peers' agreement is the check on it.
  const { tl, read } = await import('../peers/tensorloom.mjs');
  const expected = read(() => tl.matmul(tl.tensor(x, { shape }), tl.tensor(w, { shape })));
  return { expected, libraries };
}

export default sized([2048, 4096], [256, 512]).map((side) => ({
  name: `Product, ${side} x ${side} x ${side}`,
  target: 1.2,
  tolerance: 1e-3,
  warmUpMs: 500,
  setUp: () => setUpProduct(side),
}));
