// The calls that lead from a model's inputs to its outputs.

import { invalidArgument } from '../../base/errors.js';
import { leavesOf } from '../../trace/nest.js';
import { KerasTensor, type LayerCall } from './keras-tensor.js';
import type { Layer } from './layer.js';
import { instancesIn, mapInstances, type Nested } from './nested.js';

export class Wiring {
  readonly flatInputs: KerasTensor[];
  readonly flatOutputs: KerasTensor[];
  /** Each comes after those that it needs. The inputs' own are not among them. */
  readonly calls: LayerCall[] = [];
  // The inputs' layers too, in the order in which a walk from the outputs first meets them.
  readonly #met = new Set<Layer>();

  constructor(
    readonly inputs: Nested<KerasTensor>,
    readonly outputs: Nested<KerasTensor>,
  ) {
    this.flatInputs = instancesIn(KerasTensor, inputs);
    this.flatOutputs = instancesIn(KerasTensor, outputs);
    const entered = new Set<LayerCall>();
    // Not recursive, since a model may be thousands of layers deep.
    const pending: (KerasTensor | LayerCall)[] = this.flatOutputs.toReversed();
    for (let next; (next = pending.pop());) {
      if (!(next instanceof KerasTensor)) {
        this.calls.push(next);
        continue;
      }
      const { source } = next;
      this.#met.add(source.layer);
      if (this.flatInputs.includes(next) || entered.has(source)) continue;
      if (source.sources.length === 0) {
        throw invalidArgument(`The outputs need '${next.name}', which is not among the inputs`);
      }
      entered.add(source);
      pending.push(source, ...source.sources.toReversed());
    }
  }

  /** In Keras's order, on which the names of weights in a file depend: the furthest from an output first. */
  get layers(): Layer[] {
    const depths = this.#depths();
    const unused = this.flatInputs
      .map(({ source }) => source.layer)
      .filter((layer) => !this.#met.has(layer));
    return [...unused, ...this.#met].sort((a, b) => depths.get(b)! - depths.get(a)!);
  }

  /** Makes the calls again, on tensors or on other stand-ins, given in the order of `flatInputs`. */
  repeat<T>(inputs: readonly T[]): Nested<T> {
    const given = new Map(this.flatInputs.map((input, index) => [input, inputs[index]]));
    const results = new Map<LayerCall, T[]>();
    const valueOf = (tensor: KerasTensor) =>
      given.get(tensor) ?? results.get(tensor.source)![tensor.index];
    for (const call of this.#callsInTurn()) {
      results.set(call, leavesOf(call.repeat(valueOf)).filter(Boolean) as T[]);
    }
    return mapInstances(KerasTensor, this.outputs, valueOf);
  }

  /** How far each call and each layer is from an output, in the order in which Keras finds out. */
  #depths(): Map<Layer | LayerCall, number> {
    const depths = new Map<Layer | LayerCall, number>();
    const deepen = (key: Layer | LayerCall, depth: number) =>
      depths.set(key, Math.max(depth, depths.get(key) ?? 0)).get(key)!;
    const inputCalls = this.flatInputs.map(({ source }) => source);
    for (const call of [...this.calls.toReversed(), ...inputCalls]) {
      const depth = deepen(call, deepen(call.layer, depths.get(call) ?? 0));
      for (const { source } of call.sources) deepen(source, depth + 1);
    }
    return depths;
  }

  /** Keras makes the deepest calls first, which matters only if one changes what another is given. */
  #callsInTurn(): LayerCall[] {
    if (!this.calls.some(({ layer }) => layer.dropsMasks)) return this.calls;
    const [depths, own] = [this.#depths(), new Set<unknown>(this.calls)];
    const calls = [...depths.keys()].filter((key) => own.has(key)) as LayerCall[];
    return calls.sort((a, b) => depths.get(b)! - depths.get(a)!);
  }
}
