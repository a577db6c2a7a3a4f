// Makes a float32 run fail if one of its products, poolings or resizings fell back to the CPU, where
// it would give the right answer too. Usage: node --import ./THIS RUNNER --device webgpu PATH...
import './default-device.mjs';

import { Model, Session } from 'tensorloom';

const HEAVY = /Conv[23]D|DepthwiseConv|MatMul|Einsum|Pool|Resize/;
// Shaders do no arithmetic in these.
const CPU_DTYPES = ['float64', 'bfloat16', 'complex64', 'complex128'];

let checked = 0;

/** Has `runAsync` check a run if what `tensorsOf(args, results)` gives has a float32 array. */
function watch({ prototype }, tensorsOf) {
  const { runAsync } = prototype;
  prototype.runAsync = async function (...args) {
    const results = await runAsync.apply(this, args);
    const tensors = Object.values(tensorsOf(args, results));
    const isFloat32 =
      tensors.some(({ dtype, shape }) => dtype === 'float32' && shape.length > 0) &&
      !tensors.some(({ dtype }) => CPU_DTYPES.includes(dtype));
    const heavy = isFloat32 ? this.placement.nodes.filter(({ op }) => HEAVY.test(op)) : [];
    const fallen = heavy.filter(({ device }) => device === 'cpu').map(({ op }) => op);
    if (fallen.length > 0) throw new Error(`these ran on the CPU: ${fallen.join(', ')}`);
    if (heavy.length > 0) checked++;
    return results;
  };
}

watch(Session, ([, feeds = {}]) => feeds);
// A model's feeds may be words or their numbers.
watch(Model, (_, results) => results);

process.on('exit', () => {
  console.log(`${checked} float32 runs had all their heavy nodes on the GPU`);
  if (checked === 0) process.exitCode = 1;
});
