// A model as a layer, which is how another model holds it: functional, or sequential.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { cast } from '../../ops/math-functions.js';
import { expandDims, identity, squeeze } from '../../ops/shape.js';
import { areSameItems, isPlainObject, leavesOf } from '../../trace/nest.js';
import { formatShape, Tensor } from '../../values/tensor.js';
import { notInKeras3 } from '../layers/not-in-keras3.js';
import { networkConfig } from '../saving/network-config.js';
import type { StoredConfig } from './config.js';
import { input, InputLayer } from './input.js';
import { KerasTensor, LayerCall } from './keras-tensor.js';
import { Layer, type Call, type CallOptions, type LayerClass, type LayerOptions } from './layer.js';
import { maskOf, withMask } from './masks.js';
import { instancesIn, mapInstances, type Dims, type Nested } from './nested.js';
import { currentScope } from './scopes.js';
import { Wiring } from './wiring.js';

/** As in Keras, an input is cast to the declared dtype, and gains or loses a last axis of 1. */
function conform(x: Tensor, declared: KerasTensor): Tensor {
  const [shape, rank] = [x.shape, declared.shape!.length];
  let fitted = x.dtype === declared.dtype ? x : cast(x, declared.dtype);
  if (shape?.length === rank + 1 && shape.at(-1) === 1) fitted = squeeze(fitted, { axis: [-1] });
  else if (shape?.length === rank - 1 && declared.shape!.at(-1) === 1)
    fitted = expandDims(fitted, -1);
  else if (shape && shape.length !== rank) {
    const shapes = `${formatShape(declared.shape as Dims)}, but has ${formatShape(shape)}`;
    throw invalidArgument(`The input '${declared.name}' must have the shape ${shapes}`);
  }
  return withMask(fitted, maskOf(x));
}

export abstract class Network extends Layer {
  static override readonly defaults = {};
  /** Absent for a sequential model whose input is not known yet. */
  abstract readonly knownWiring: Wiring | undefined;

  get wiring(): Wiring {
    if (this.knownWiring) return this.knownWiring;
    throw new OpError(
      'FAILED_PRECONDITION',
      `The model '${this.name}' has no input yet. Start it with tl.keras.input(), or give it data`,
    );
  }

  /** Its states have a row for each example, which fixes the size of a batch. */
  get isStateful(): boolean {
    return this.family.some(({ config }) => 'stateful' in config && config.stateful);
  }

  override get takes(): 'any' {
    return 'any';
  }

  override get castsInputs(): boolean {
    return false;
  }

  override get module(): string {
    return this instanceof Sequential ? 'keras' : 'keras.src.models.functional';
  }

  override getConfig(): StoredConfig {
    if (this.departure) throw notInKeras3(this, this.departure);
    return networkConfig(this);
  }

  /** Those of `inputs` in the order of the model's own. An object may go by the inputs' names. */
  orderInputs<T>(inputs: Nested<T>, flatten = leavesOf): T[] {
    const { inputs: declared, flatInputs } = this.wiring;
    const keys = isPlainObject(declared) ? Object.keys(declared).sort() : [];
    const names = keys.length === flatInputs.length ? keys : flatInputs.map(({ name }) => name);
    const byName = isPlainObject(inputs) && names.every((name) => Object.hasOwn(inputs, name));
    const flat = byName ? names.map((name) => inputs[name]) : flatten(inputs);
    const isMisnamed = isPlainObject(inputs) && !byName && keys.length === flatInputs.length;
    if (flat.length === flatInputs.length && !isMisnamed) return flat as T[];
    const given = isPlainObject(inputs) ? `{ ${Object.keys(inputs).join(', ')} }` : flat.length;
    throw invalidArgument(
      `The model '${this.name}' takes the inputs { ${names.join(', ')} }, but is given ${given}`,
    );
  }

  /** Given what it was wired for, it gives what it gave then. That saves tracing it for each model around it. */
  override invoke(inputs: unknown, options: CallOptions = {}): unknown {
    const given = leavesOf(inputs);
    const { flatInputs = [], outputs } = this.knownWiring ?? {};
    const isAsWired = (each: unknown, i: number) =>
      each instanceof KerasTensor && each.shape && areSameItems(each.shape, flatInputs[i].shape!);
    const isPlain = !isPlainObject(inputs) && Object.keys(options).length === 0;
    if (!isPlain || !outputs || given.length !== flatInputs.length || !given.every(isAsWired)) {
      return super.invoke(inputs, options);
    }
    const call = new LayerCall(this, inputs, options);
    const standIn = ({ dtype, shape }: KerasTensor, i: number) =>
      new KerasTensor(dtype, shape, call, i);
    this.calls.push(call);
    return (call.outputs = mapInstances(KerasTensor, outputs, standIn));
  }

  call(inputs: Nested<Tensor>, { mask }: Call): Nested<Tensor> {
    const masks = leavesOf(mask) as (Tensor | undefined)[];
    // A mask that is given for one call must not stay with the caller's tensor.
    const masked = mapInstances(Tensor, inputs, (x, i) =>
      masks[i] && masks[i] !== maskOf(x) ? withMask(identity(x), masks[i]) : x,
    );
    const { flatInputs } = this.wiring;
    return this.repeat(this.orderInputs(masked).map((x, i) => conform(x, flatInputs[i])));
  }

  protected repeat(inputs: Tensor[]): Nested<Tensor> {
    return this.wiring.repeat(inputs);
  }

  protected setLayers(layers: readonly Layer[]): void {
    const byName = new Map<string, Layer>();
    for (const layer of layers) {
      if ((byName.get(layer.name) ?? layer) !== layer) {
        throw invalidArgument(`The model '${this.name}' has two layers named '${layer.name}'`);
      }
      byName.set(layer.name, layer);
    }
    this.adopt('layers', layers);
    this.markChanged();
  }
}

export class Functional extends Network {
  static override readonly className = 'Functional';
  readonly knownWiring: Wiring;
  readonly #withSideOutputs: Wiring | undefined;

  /** `sideOutputs` are computed only where the losses that they add are gathered. */
  constructor(
    inputs: Nested<KerasTensor>,
    outputs: Nested<KerasTensor>,
    options: LayerOptions,
    sideOutputs: KerasTensor[] = [],
  ) {
    super(options);
    for (const [what, nest] of Object.entries({ inputs, outputs })) {
      const leaves = leavesOf(nest);
      if (leaves.length > 0 && leaves.every((leaf) => leaf instanceof KerasTensor)) continue;
      throw invalidArgument(
        `A model's ${what} must come from tl.keras.input() and layers, but are ${describeValue(nest)}`,
      );
    }
    let wiring = new Wiring(inputs, outputs);
    const twice = wiring.flatInputs.find((each, i, all) => all.indexOf(each) !== i);
    if (twice) throw invalidArgument(`A model's inputs have '${twice.name}' twice`);
    // A model that starts in the middle of another gets inputs of its own.
    const isInput = ({ source }: KerasTensor) => source.layer instanceof InputLayer;
    if (!wiring.flatInputs.every(isInput)) {
      const own = mapInstances(KerasTensor, inputs, (each) =>
        isInput(each) ? each : input({ batchShape: each.shape!, dtype: each.dtype }),
      );
      wiring = new Wiring(own, wiring.repeat(instancesIn(KerasTensor, own)));
    }
    this.knownWiring = wiring;
    if (sideOutputs.length > 0) {
      this.#withSideOutputs = new Wiring(inputs, [outputs, sideOutputs]);
      this.departure = 'has what add_loss() or add_metric() gave it';
    }
    this.setLayers((this.#withSideOutputs ?? wiring).layers);
    this.ensureBuilt([]);
  }

  protected override repeat(inputs: Tensor[]): Nested<Tensor> {
    if (!this.#withSideOutputs || !currentScope().losses) return super.repeat(inputs);
    return (this.#withSideOutputs.repeat(inputs) as Nested<Tensor>[])[0];
  }
}

/** A user's code might take a length that is `null` for a number, so its model keeps the length. */
function isSequenceFor({ family }: Network, { dtype, shape }: KerasTensor): boolean {
  const layers = family.filter((layer) => !(layer instanceof Network));
  const isOurs = (layer: Layer) =>
    (layer.constructor as LayerClass).defaults && layer.className !== 'Lambda';
  const hasSteps = ({ stepsRank = Infinity }: Layer) => stepsRank <= shape!.length;
  return (
    dtype !== 'string' &&
    layers.every(isOurs) &&
    (shape!.length > 2 ? layers : layers.slice(0, 1)).some(hasSteps)
  );
}

export class Sequential extends Network {
  static override readonly className = 'Sequential';
  #inputs: Nested<KerasTensor> | undefined;
  #outputs: Nested<KerasTensor> | undefined;
  #wiring: Wiring | undefined;

  get knownWiring(): Wiring | undefined {
    return this.#inputs && (this.#wiring ??= new Wiring(this.#inputs, this.#outputs!));
  }

  add(layer: Layer): void {
    const isFirst = this.children.length === 0 && !this.#inputs;
    if (layer instanceof InputLayer) {
      if (isFirst) return this.startAt(layer.output);
      throw invalidArgument('Only the first item of a sequential model can be an input');
    }
    const inner = layer instanceof Network ? layer.knownWiring?.inputs : undefined;
    if (isFirst && layer.inputShape) this.startAt(input({ shape: layer.inputShape }));
    else if (isFirst && inner) this.startLike(instancesIn(KerasTensor, inner), inner);
    const outputs = this.#outputs && (layer.invoke(this.#outputs) as Nested<KerasTensor>);
    this.setLayers([...this.children, layer]);
    this.#outputs = outputs;
    this.#wiring = undefined;
  }

  pop(): void {
    const { children } = this;
    if (children.length === 0) throw new OpError('FAILED_PRECONDITION', 'The model has no layers');
    const [last] = instancesIn(KerasTensor, this.#outputs);
    this.setLayers(children.slice(0, -1));
    this.#outputs = last?.source.inputs as Nested<KerasTensor> | undefined;
    this.#wiring = undefined;
  }

  /** Applies the layers so far to these inputs. If one refuses, none has been applied. */
  startAt(inputs: Nested<KerasTensor>): void {
    const { children } = this;
    const numCalls = children.map(({ calls }) => calls.length);
    const apply = (x: unknown, layer: Layer) => layer.invoke(x);
    try {
      this.#outputs = children.reduce(apply, inputs) as Nested<KerasTensor>;
    } catch (error) {
      children.forEach(({ calls }, i) => calls.splice(numCalls[i]));
      throw error;
    }
    this.#inputs = inputs;
    this.markChanged();
  }

  /** For inputs like the first data. Later sequences may be longer, unless a layer needs their length. */
  startFromData(inputs: Nested<KerasTensor>): void {
    if (inputs instanceof KerasTensor && isSequenceFor(this, inputs)) {
      const { dtype, name, shape } = inputs;
      try {
        return this.startAt(input({ dtype, name, batchShape: shape!.with(1, null) }));
      } catch (error) {
        if (!(error instanceof OpError)) throw error;
      }
    }
    this.startAt(inputs);
  }

  /** Gives it inputs with the dtypes and shapes of `examples`, which are the leaves of `nest`. */
  startLike(examples: readonly (Tensor | KerasTensor)[], nest: unknown): void {
    const like = (_: unknown, index: number) => {
      const { dtype, shape } = examples[index];
      if (examples[index] instanceof KerasTensor) return input({ dtype, batchShape: shape! });
      // That the first data were whole numbers must not round the later ones.
      const first = this.family.find((layer) => !(layer instanceof Network));
      const isWidened = dtype.includes('int') && first?.castsInputs;
      return input({
        dtype: isWidened ? first.policy.variableDType : dtype,
        shape: shape!.slice(1),
      });
    };
    const inputs = mapInstances(Object, nest, like);
    if (examples[0] instanceof KerasTensor) this.startAt(inputs);
    else this.startFromData(inputs);
  }

  override call(inputs: Nested<Tensor>, call: Call): Nested<Tensor> {
    if (!this.#inputs) this.startLike(instancesIn(Tensor, inputs), inputs);
    return super.call(inputs, call);
  }
}
