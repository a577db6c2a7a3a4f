// Runs a model on the CPU or on WebGPU, and keeps what is needed to time the last run.

import * as tl from 'tensorloom';

import { readValue } from '../values/tensors.js';
import type { Value } from '../values/value.js';
import { measureAgain, type Measurement } from './timing.js';

export interface Answer {
  outputs: [key: string, value: Value][];
  /** Where it ran, for people to read. */
  place: string;
}

// They only hand weights on, from wherever those are.
const READS_WEIGHTS = /^(VarHandleOp|ReadVariableOp)$/;

function placeOf(device: tl.Device, placement: tl.Placement): string {
  if (device === 'cpu') return 'on the CPU';
  const nodes = placement.nodes.filter(({ op }) => !READS_WEIGHTS.test(op));
  const onCpu = nodes.filter((node) => node.device === 'cpu').length;
  if (onCpu === nodes.length) return 'on the CPU, as no node has work for the GPU';
  return onCpu === 0 ? 'on WebGPU' : `on WebGPU, with ${onCpu} of ${nodes.length} steps on the CPU`;
}

export class Runner {
  #onGpu: tl.Model | undefined;
  #last: { measured: Measurement; again?: () => Promise<unknown> } | undefined;
  // Copies of the last run's inputs, which share their memory.
  #inputs = new Map<string, tl.Tensor>();

  constructor(
    readonly model: tl.Model,
    readonly source: tl.FileSource,
  ) {}

  /** A model that `isRepeatable` changes nothing that a later run reads. */
  async run(
    given: ReadonlyMap<string, tl.Tensor>,
    options: { signature: string; device: tl.Device; isRepeatable: boolean },
  ): Promise<Answer> {
    const { signature, device, isRepeatable } = options;
    this.#last = undefined;
    tl.dispose([...this.#inputs.values()]);
    const inputs = new Map(Array.from(given, ([key, value]) => [key, tl.identity(value)]));
    this.#inputs = inputs;
    const model = device === 'cpu' ? this.model : await this.#loadOnGpu();
    const declared = model.signatures[signature].outputs;
    const compute = async () => {
      const results = await model.runAsync(inputs, { signature });
      try {
        const read = async ([key, result]: [string, tl.Tensor]): Promise<[string, Value]> => [
          key,
          { ...(await readValue(result)), quantization: declared[key].quantization },
        ];
        return await Promise.all(Object.entries(results).map(read));
      } finally {
        tl.dispose(results);
      }
    };
    const { result: outputs, milliseconds, nodes } = await tl.profile(compute);
    const measured = { isWarm: false, milliseconds, nodes };
    this.#last = { measured, again: isRepeatable ? compute : undefined };
    return { outputs, place: placeOf(device, model.placement) };
  }

  /** Of the last run, unless that failed. */
  async measure(): Promise<Measurement | undefined> {
    const last = this.#last;
    if (last?.again) this.#last = { measured: await measureAgain(last.measured, last.again) };
    return this.#last?.measured;
  }

  async #loadOnGpu(): Promise<tl.Model> {
    const { enableWebGPU } = await import('tensorloom/webgpu');
    await enableWebGPU();
    return (this.#onGpu ??= await tl.loadModel(this.source, { device: 'webgpu' }));
  }
}
