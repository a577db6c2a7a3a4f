// A model's save op runs on the CPU, and at once, so it cannot wait for values on the GPU. It is
// given stand-ins for them, which are exchanged for the real values in what it has saved.

import { ancestorsOf } from '../../values/ancestors.js';
import type { StoredTensors } from '../../checkpoint/bundle-reader.js';
import { zeros } from '../../ops/creation.js';
import { applyOp, runOp } from '../../values/dispatch.js';
import { hasCode, OpError } from '../../base/errors.js';
import type { Operation } from '../../values/operation.js';
import { cast } from '../../ops/math-functions.js';
import type { Tensor } from '../../values/tensor.js';
import type { LoadedModel, VariableNode } from '../loaded-model.js';

// A stand-in has no elements. Its shape, [0, STAND_IN, index], says whose it is.
const STAND_IN = 1_234_567;

/** A piece of a partitioned variable. The save op copies it into the whole. */
interface Part {
  readonly key: string;
  /** Where it goes, in NumPy's notation. */
  readonly slice: string;
  readonly value: Tensor;
  readonly sources: ReadonlySet<Operation>;
}

/** A saver's `'5 2 3,2:-'`, the whole shape and each start and length, gives `'3:5,:'`. */
function toSlice(shapeAndSlice: string): string {
  const toRange = (extent: string) => {
    const [start, length] = extent.split(',').map(Number);
    return extent === '-' ? ':' : `${start}:${start + length}`;
  };
  return shapeAndSlice.replace(/.* /, '').split(':').map(toRange).join();
}

function partsOnGpu({ nodes, session }: LoadedModel): Part[] {
  return nodes
    .filter(({ type }) => type === 'SaveV2')
    .flatMap(({ inputs: [, keysInput, slicesInput, ...saved] }) => {
      const [keys, slices] = session.run([keysInput, slicesInput]).map((each) => each.data());
      return saved.flatMap((input, index) => {
        const value = slices[index] ? session.run(input) : undefined;
        if (value?.device !== 'webgpu') return [];
        const [key, slice] = [String(keys[index]), toSlice(String(slices[index]))];
        return { key, slice, value, sources: ancestorsOf([input.op]) };
      });
    });
}

function explained(cause: unknown): unknown {
  if (!hasCode(cause, 'INVALID_ARGUMENT')) return cause;
  return new OpError(
    'FAILED_PRECONDITION',
    "This model's saver needs its variables on the CPU. Use saveCheckpoint(), or first move each " +
      'with variable.assign(await variable.read().toCpu())',
    { cause },
  );
}

/** What `runSaveOp` gives, wherever the variables are. Call it eagerly, inside a `tidy`. */
export function saveFromAnyDevice(
  model: LoadedModel,
  variables: readonly VariableNode[],
  runSaveOp: () => StoredTensors,
): StoredTensors {
  const onGpu = variables.filter(({ handle }) => handle.device === 'webgpu');
  if (onGpu.length === 0) return runSaveOp();
  const values = onGpu.map(({ node, handle }) =>
    runOp('ReadVariableOp', [handle], { dtype: node.attr('dtype') as string }),
  );
  const parts = partsOnGpu(model);
  const standIns = values.map(({ shape, dtype }, index) => {
    const isPart = parts.some(({ sources }) => sources.has(onGpu[index].node));
    return zeros(isPart ? (shape as number[]) : [0, STAND_IN, index], { dtype });
  });
  const assign = (tensors: readonly Tensor[]) =>
    onGpu.forEach(({ handle }, index) => applyOp('AssignVariableOp', [handle, tensors[index]]));
  let saved;
  try {
    assign(standIns);
    saved = runSaveOp();
  } catch (error) {
    throw explained(error);
  } finally {
    assign(values);
  }
  for (const [key, { value }] of saved) {
    const [size, mark, index] = value.shape as number[];
    if (size === 0 && mark === STAND_IN)
      saved.set(key, { value: cast(values[index], value.dtype) });
  }
  for (const { key, slice, value } of parts) {
    const whole = saved.get(key)?.value;
    if (whole) saved.set(key, { value: whole.withSlice(slice, value) });
  }
  return saved;
}
