// The part of a Keras model that shows its layers, and lets it be a layer of another.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { Model } from '../../model/model.js';
import type { SessionOptions } from '../../run/session.js';
import { tidy } from '../../values/lifetime.js';
import type { Operand } from '../../values/operand.js';
import type { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import { instanceName } from '../engine/config.js';
import { input, InputLayer } from '../engine/input.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import { Layer, type CallArgument } from '../engine/layer.js';
import { instancesIn, mapInstances, type Dims, type Nested } from '../engine/nested.js';
import { Network, Sequential } from '../engine/network.js';
import { Recurrent } from '../layers/recurrent/recurrent.js';
import { Lowering } from './lowered.js';
import { AddedLosses, learnedWeights, penaltiesOf } from './penalties.js';

/** What a model can be made of. */
export type LayerLike = Layer | LayeredModel;

/** An input stands for its layer. */
export function asLayer(item: unknown, caller: string): Layer {
  if (item instanceof Layer) return item;
  if (item instanceof LayeredModel) return item.network;
  if (item instanceof KerasTensor && item.source.layer instanceof InputLayer) {
    return item.source.layer;
  }
  throw invalidArgument(`${caller} needs a layer or a model, but is given ${describeValue(item)}`);
}

const modelsByNetwork = new WeakMap<Network, LayeredModel>();

/** A `Model` that is made of layers. */
export abstract class LayeredModel extends Model {
  /** @internal */
  readonly network: Network;
  // The model for a network inside another goes with that one.
  readonly #isOwner: boolean;
  readonly #nested: LayeredModel[] = [];
  readonly #added = new AddedLosses();

  /** @internal */
  constructor(
    network: Network,
    /** @internal */
    readonly sessionOptions: SessionOptions = {},
    isOwner = true,
  ) {
    if (!(network instanceof Network)) {
      throw new TypeError('Make a Keras model with tl.keras.sequential() or tl.keras.model()');
    }
    super(new Lowering(network, sessionOptions));
    this.network = network;
    this.#isOwner = isOwner;
    if (isOwner) network.retain();
    modelsByNetwork.set(network, this);
  }

  /** Unique among the layers of a model that holds it. */
  get name(): string {
    return this.network.name;
  }

  /** In Keras's order. Those of a functional model start with its inputs'. */
  get layers(): (Layer | this)[] {
    return this.network.children
      .filter(({ countsAsLayer }) => countsAsLayer)
      .map((layer) => (layer instanceof Network ? this.#modelFor(layer) : layer));
  }

  /** By its name, or by its index in `layers`, which counts from the end if it is negative. */
  getLayer(nameOrIndex: string | number): Layer | this {
    const { layers } = this;
    const found =
      typeof nameOrIndex === 'number'
        ? layers.at(nameOrIndex)
        : layers.find(({ name }) => name === nameOrIndex);
    if (found) return found;
    throw new OpError(
      'NOT_FOUND',
      `The model has no layer ${describeValue(nameOrIndex)}; ` +
        `it has ${layers.map(({ name }) => name).join(', ')}`,
    );
  }

  /** Appends a layer to a sequential model. */
  add(layer: LayerLike | KerasTensor): void {
    this.#asSequential('add()').add(asLayer(layer, 'add()'));
  }

  /** Takes the last layer off a sequential model, and frees it unless another model has it. */
  pop(): void {
    this.#asSequential('pop()').pop();
  }

  /** Gives a sequential model that has no input one of this shape, which includes the batch. */
  build(batchShape: Readonly<Dims>): void {
    if (!this.network.knownWiring) this.#asSequential('build()').startAt(input({ batchShape }));
  }

  /** The stand-ins for its inputs, as a flat array. */
  get inputs(): KerasTensor[] {
    return [...this.network.wiring.flatInputs];
  }

  /** The stand-ins for its outputs, as a flat array. */
  get outputs(): KerasTensor[] {
    return [...this.network.wiring.flatOutputs];
  }

  /** Its one input, or all of them as they were arranged. */
  get input(): KerasTensor {
    const { inputs, flatInputs } = this.network.wiring;
    return flatInputs.length === 1 ? flatInputs[0] : (inputs as KerasTensor);
  }

  /** Its one output, or all of them as they were arranged. */
  get output(): KerasTensor {
    const { outputs, flatOutputs } = this.network.wiring;
    return flatOutputs.length === 1 ? flatOutputs[0] : (outputs as KerasTensor);
  }

  /** With the batch. For several inputs, arranged as they are. */
  get inputShape(): Nested<Readonly<Dims> | null> {
    return mapInstances(KerasTensor, this.input, ({ shape }) => shape);
  }

  /** With the batch. For several outputs, arranged as they are. */
  get outputShape(): Nested<Readonly<Dims> | null> {
    return mapInstances(KerasTensor, this.output, ({ shape }) => shape);
  }

  /**
   * The penalties that `fit` would add, for a training loop of your own: those that layers added in
   * the latest `apply`, and those on the trainable weights. They are yours to dispose.
   */
  get losses(): Tensor[] {
    return tidy(() => [...this.#added.read(), ...penaltiesOf(learnedWeights(this.network))]);
  }

  /** Whether `fit` changes its weights. */
  get trainable(): boolean {
    return this.network.trainable;
  }

  /** Freezes or thaws all the weights, those of the layers inside too. */
  set trainable(trainable: boolean) {
    this.network.trainable = trainable;
  }

  /** Those of all its layers, in Keras 3's order. */
  get weights(): Variable[] {
    return this.network.weights;
  }

  /** Those that `fit` changes by their gradients. */
  get trainableWeights(): Variable[] {
    return this.network.trainableWeights;
  }

  /** The rest: frozen ones, and statistics. */
  get nonTrainableWeights(): Variable[] {
    return this.network.nonTrainableWeights;
  }

  /** The weights, and then the states of stateful layers. */
  override get variables(): readonly Variable[] {
    return [...this.weights, ...this.network.family.flatMap(({ ownStates }) => ownStates)];
  }

  /**
   * The number in `dense_3` depends on what else a program has built, so such layers go by their order.
   * @internal
   */
  override variablesByName(): [string, Variable][] {
    return this.network.family.flatMap(({ name, className, ownWeights, ownStates }) => {
      const stem = instanceName(className);
      const isNumbered = name.replace(/_\d+$/, '') === stem;
      return [...ownWeights.map(({ variable }) => variable), ...ownStates].map(
        (each): [string, Variable] => [
          isNumbered ? stem + each.name.slice(name.length) : each.name,
          each,
        ],
      );
    });
  }

  /** The number of elements of all the weights. */
  countParams(): number {
    return this.network.countParams();
  }

  /** The values of `weights`. Later training does not change them. */
  getWeights(): Tensor[] {
    return this.network.getWeights();
  }

  /** Gives each of `weights` a value of its shape. If one does not fit, none changes. */
  setWeights(values: readonly Operand[]): void {
    this.network.setWeights(values);
  }

  /** Sets the states of its stateful layers to zeros. */
  resetStates(): void {
    for (const layer of this.network.family) {
      if (layer instanceof Recurrent && layer.config.stateful) layer.resetStates();
    }
  }

  /** Uses the model as a layer: of another model, or op by op on tensors. */
  apply<Out = KerasTensor>(inputs: Nested<KerasTensor>, ...rest: CallArgument[]): Out;
  apply<Out = Tensor>(inputs: Nested<Operand>, ...rest: CallArgument[]): Out;
  apply(inputs: unknown, ...rest: CallArgument[]): unknown {
    const call = () => this.network.apply(inputs as Operand, ...rest);
    return instancesIn(KerasTensor, inputs).length > 0 ? call() : this.#added.gather(call);
  }

  /** Frees the graph, and the weights of the layers that no other model has. */
  override dispose(): void {
    if (this.isDisposed) return;
    super.dispose();
    this.#added.dispose();
    for (const model of this.#nested) model.dispose();
    if (this.#isOwner) this.network.release();
  }

  #asSequential(method: string): Sequential {
    if (this.network instanceof Sequential) return this.network;
    throw new OpError('FAILED_PRECONDITION', `Only a sequential model has ${method}`);
  }

  #modelFor(network: Network): this {
    const known = modelsByNetwork.get(network);
    if (known && !known.isDisposed) return known as this;
    const type = this.constructor as new (...args: [Network, SessionOptions, boolean]) => this;
    this.#nested.push(new type(network, this.sessionOptions, false));
    return this.#nested.at(-1) as this;
  }
}
