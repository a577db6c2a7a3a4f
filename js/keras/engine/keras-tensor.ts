// The stand-ins from which a functional model is wired, and the calls that link them.

import type { DType } from '../../base/dtype.js';
import { DESCRIPTION } from '../../base/errors.js';
import { placeholder } from '../../ops/creation.js';
import { Graph } from '../../values/graph.js';
import { tidy } from '../../values/lifetime.js';
import { traceInto } from '../../values/mode.js';
import { formatShape, Tensor } from '../../values/tensor.js';
import { MAX_RANK, type TensorShape } from '../../base/shape.js';
import type { CallOptions, Layer } from './layer.js';
import { instancesIn, mapInstances, type Dims, type Nested } from './nested.js';
import { withScope } from './scopes.js';

/** Stands for a model's input, or for what a layer gives, while the model is put together. */
export class KerasTensor {
  // Keeps a tensor from having this type.
  declare private readonly isStandIn: true;

  /** @internal */
  constructor(
    readonly dtype: DType,
    /** With `null` for a size that varies, such as the batch's, or if not even the rank is known. */
    readonly shape: Readonly<TensorShape>,
    /** @internal */
    readonly source: LayerCall,
    /**
     * Among that call's outputs.
     * @internal
     */
    readonly index: number,
  ) {}

  /** That of the layer that gives it. */
  get name(): string {
    return this.source.layer.name;
  }

  /** Its name, shape and dtype. */
  toString(): string {
    const shape = formatShape(this.shape as Dims);
    return `<KerasTensor '${this.name}' shape=${shape} dtype=${this.dtype}>`;
  }

  /** @internal */
  get [DESCRIPTION](): string {
    return `the KerasTensor '${this.name}' (a stand-in, which only layers and tl.keras.ops take)`;
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }
}

/** One use of a layer. `inputs` and `options` hold stand-ins, and perhaps constants. */
export class LayerCall {
  /** The stand-ins that it takes. */
  readonly sources: readonly KerasTensor[];
  outputs: Nested<KerasTensor> = [];

  constructor(
    readonly layer: Layer,
    readonly inputs: unknown,
    readonly options: CallOptions,
  ) {
    this.sources = instancesIn(KerasTensor, [inputs, options]);
  }

  /** Applies the layer with `valueOf` each stand-in in its place. */
  repeat<T>(valueOf: (source: KerasTensor) => T): Nested<T> {
    const given = mapInstances(KerasTensor, [this.inputs, this.options], valueOf);
    return this.layer.invoke(...(given as unknown as [unknown, CallOptions])) as Nested<T>;
  }
}

/** Later shapes may follow from the values of such a tensor, which a placeholder would hide. */
const maySpellShape = ({ dtype, shape, source }: KerasTensor) =>
  source.layer.isOperation &&
  (dtype === 'int32' || dtype === 'int64') &&
  (shape?.length === 0 || (shape?.length === 1 && (shape[0] ?? Infinity) <= MAX_RANK));

/** Finds a call's outputs by making it in a graph of its own, where the ops infer the shapes. */
export function recordCall(layer: Layer, inputs: unknown, options: CallOptions): LayerCall {
  const call = new LayerCall(layer, inputs, options);
  const made = new Map<KerasTensor, Tensor>();
  const make = (source: KerasTensor): Tensor =>
    maySpellShape(source)
      ? instancesIn(Tensor, source.source.repeat(valueOf))[source.index]
      : placeholder(source.dtype, { shape: source.shape });
  const valueOf = (source: KerasTensor) =>
    made.get(source) ?? made.set(source, make(source)).get(source)!;
  const standIn = ({ dtype, shape }: Tensor, index: number) =>
    new KerasTensor(dtype, shape, call, index);
  using graph = new Graph();
  const sketch = () => void (call.outputs = mapInstances(Tensor, call.repeat(valueOf), standIn));
  const scope = { isTraining: false, losses: undefined, isWiring: true };
  withScope(scope, () => traceInto(graph, () => tidy(sketch)));
  return call;
}
