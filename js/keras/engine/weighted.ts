// What a layer owns: its weights and the layers inside it. Models share layers, so owners are counted.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { checkShape } from '../../base/shape.js';
import { asNodeName } from '../../base/unique-names.js';
import { fill } from '../../ops/fill.js';
import { currentAssumptions, selfReporting } from '../../values/assumptions.js';
import { tidy } from '../../values/lifetime.js';
import type { Operand } from '../../values/operand.js';
import type { Tensor } from '../../values/tensor.js';
import { slotVariable, type Variable } from '../../variables/variable.js';
import type { LayeredModel } from '../model/layered-model.js';
import { getConstraint } from '../parts/constraints.js';
import { getInitializer } from '../parts/initializers.js';
import { getRegularizer } from '../parts/regularizers.js';
import { addLayersIn, layersIn } from './inner-layers.js';
import type { Layer } from './layer.js';
import type { Dims } from './nested.js';
import { isFloat, type Policy } from './policy.js';
import { currentScope } from './scopes.js';
import { valueFor, type Weight, type WeightOptions } from './weight.js';

let numChanges = 0;
let numMade = 0;

/** It grows when any layer comes to compute something else. */
export const countChanges = () => numChanges;

/** The part of a layer that holds its weights. */
export abstract class Weighted {
  /** Unique within a model. */
  abstract readonly name: string;
  /** @internal */
  abstract readonly policy: Policy;
  /**
   * By the names under which Keras's own class has them, which name their groups in a file.
   * @internal
   */
  readonly sublayers = new Map<string, Layer | readonly Layer[]>();
  readonly #weights: Weight[] = [];
  readonly #states: Variable[] = [];
  readonly #serial = numMade++;
  // Nobody else would dispose of a model that it made for itself.
  readonly #ownModels: LayeredModel[] = [];
  #trainable: boolean;
  #revision = 0;
  #numOwners = 0;
  readonly #readTrainable = () => this.#trainable;
  readonly #readRevision = () => this.#revision;

  /** @internal */
  constructor(trainable: boolean) {
    this.#trainable = trainable;
    selfReporting.add(this);
  }

  /** Whether `fit` changes its weights. */
  get trainable(): boolean {
    currentAssumptions()?.expect(this.#readTrainable, this.#trainable);
    return this.#trainable;
  }

  /** Freezes or thaws all the weights, those of the layers inside too. */
  set trainable(trainable: boolean) {
    this.#trainable = trainable;
    for (const { variable, isLearned } of this.#weights)
      variable.trainable = trainable && isLearned;
    for (const layer of this.children) layer.trainable = trainable;
  }

  /** Its own, and then those of the layers inside it, in Keras 3's order. */
  get weights(): Variable[] {
    return this.family.flatMap((each) => each.ownWeights.map(({ variable }) => variable));
  }

  /** Those that `fit` changes by their gradients. */
  get trainableWeights(): Variable[] {
    return this.trainable ? this.weights.filter(({ trainable }) => trainable) : [];
  }

  /** The rest: frozen ones, and statistics. */
  get nonTrainableWeights(): Variable[] {
    return this.trainable ? this.weights.filter(({ trainable }) => !trainable) : this.weights;
  }

  /** The number of elements of all the weights. */
  countParams(): number {
    return this.weights.reduce((sum, { size }) => sum + size!, 0);
  }

  /** The values of `weights`. Later training does not change them. */
  getWeights(): Tensor[] {
    return this.weights.map((weight) => weight.read());
  }

  /** Gives each of `weights` a value of its shape. If one does not fit, none changes. */
  setWeights(values: readonly Operand[]): void {
    const { weights } = this;
    if (!Array.isArray(values) || values.length !== weights.length) {
      throw invalidArgument(`'${this.name}' needs an array of its ${weights.length} weights`);
    }
    const convert = (weight: Variable, index: number) => valueFor(weight, values[index]);
    tidy(() => weights.map(convert).forEach((value, index) => weights[index].assign(value)));
  }

  /** Frees the weights, unless a model still has the layer. */
  dispose(): void {
    if (this.#numOwners > 0) return;
    for (const variable of [...this.#weights.map((each) => each.variable), ...this.#states]) {
      variable.dispose();
    }
    const { children } = this;
    this.sublayers.clear();
    for (const layer of children) layer.release();
    for (const model of this.#ownModels.splice(0)) model.dispose();
  }

  /** Makes a weight of this layer. Call it in `build`, in the order that Keras's layer does. */
  addWeight(name: string, shape: Readonly<Dims>, options: WeightOptions = {}): Variable {
    const keys = ['initializer', 'regularizer', 'constraint', 'trainable', 'dtype'] as const;
    checkOptions('addWeight()', options, ...keys);
    const { dtype = this.policy.variableDType, regularizer, constraint } = options;
    const { trainable: isLearned = isFloat(dtype) } = options;
    const { initializer = isFloat(dtype) ? 'glorot_uniform' : 'zeros' } = options;
    const dims = checkShape(shape, `The shape of the weight '${name}'`);
    currentScope().beforeLoading?.(dims);
    // A file may name ones that we lack, which matters only in training.
    if (regularizer && !currentScope().isLoading) getRegularizer(regularizer);
    if (constraint && !currentScope().isLoading) getConstraint(constraint);
    const initial = () =>
      currentScope().isLoading
        ? fill(dims, 0, { dtype })
        : getInitializer(initializer)(dims, { dtype });
    const variable = this.#newVariable(name, initial, isLearned && this.#trainable);
    this.#weights.push({ name, variable, isLearned, regularizer, constraint });
    return variable;
  }

  /** @internal */
  protected removeWeight(weight: Variable): void {
    this.#weights.splice(
      this.#weights.findIndex(({ variable }) => variable === weight),
      1,
    );
    weight.dispose();
  }

  /**
   * Makes a layer part of this one, and returns it. `attribute` is the name under which the class
   * in Python has it.
   */
  addLayer<T extends Layer | LayeredModel | readonly (Layer | LayeredModel)[]>(
    attribute: string,
    layers: T,
  ): T {
    const inner = layersIn(layers);
    if (!inner) {
      throw invalidArgument(
        `addLayer() needs a layer, a model or an array of them, but is given ${describeValue(layers)}`,
      );
    }
    this.adopt(attribute, inner);
    for (const item of [layers].flat() as (Layer | LayeredModel)[]) {
      if (!(item instanceof Weighted) && item.network.#serial > this.#serial)
        this.#ownModels.push(item);
    }
    if (!this.#trainable) for (const layer of [inner].flat()) layer.trainable = false;
    return layers;
  }

  /**
   * Calls `build`, and then adds the layers that it has in its fields or `settings`, as Keras does.
   * If that fails, the weights that it made are gone, so that it can be tried again.
   * @internal
   */
  protected whileBuilding(build: () => void, settings: object): void {
    const [numWeights, numStates] = [this.#weights.length, this.#states.length];
    try {
      build();
    } catch (error) {
      for (const { variable } of this.#weights.splice(numWeights)) variable.dispose();
      for (const state of this.#states.splice(numStates)) state.dispose();
      throw error;
    }
    addLayersIn(this, [...Object.entries(this), ...Object.entries(settings)]);
  }

  /**
   * Like `addLayer`, leaving them frozen or not as they are. Any that had the attribute are released.
   * @internal
   */
  adopt(attribute: string, layers: Layer | readonly Layer[]): void {
    const former = [this.sublayers.get(attribute) ?? []].flat();
    this.sublayers.set(attribute, layers);
    for (const layer of [layers].flat()) layer.retain();
    for (const layer of former) layer.release();
  }

  /**
   * A variable that is not among the weights, such as a recurrent state.
   * @internal
   */
  addState(name: string, initial: () => Tensor): Variable {
    this.#states.push(this.#newVariable(name, initial, false));
    return this.#states.at(-1)!;
  }

  /**
   * The learned ones first, as Keras stores them.
   * @internal
   */
  get ownWeights(): Weight[] {
    return this.#weights.toSorted((a, b) => Number(b.isLearned) - Number(a.isLearned));
  }

  /**
   * Those of its group in a `.keras` file.
   * @internal
   */
  get archivedWeights(): Variable[] {
    return this.ownWeights.map(({ variable }) => variable);
  }

  /** @internal */
  get ownStates(): readonly Variable[] {
    return this.#states;
  }

  /** @internal */
  get children(): Layer[] {
    return [...this.sublayers.values()].flat();
  }

  /**
   * Itself and every layer inside it, each once, depth first.
   * @internal
   */
  get family(): Layer[] {
    const found = new Set<Layer>();
    const visit = (layer: Layer) => {
      if (found.has(layer)) return;
      found.add(layer);
      layer.children.forEach(visit);
    };
    visit(this as Weighted as Layer);
    return [...found];
  }

  /**
   * Has the graphs that hold it built again, as after a new vocabulary.
   * @internal
   */
  markChanged(): void {
    this.#revision = ++numChanges;
  }

  /**
   * What `countChanges` gave after its latest change.
   * @internal
   */
  get revision(): number {
    return this.#revision;
  }

  /** @internal */
  protected assumeUnchanged(): void {
    currentAssumptions()?.expect(this.#readRevision, this.#revision);
  }

  /** @internal */
  retain(): void {
    this.#numOwners++;
  }

  /** @internal */
  release(): void {
    if (--this.#numOwners === 0) this.dispose();
  }

  #newVariable(name: string, initial: () => Tensor, trainable: boolean): Variable {
    return slotVariable(initial, { name: asNodeName(`${this.name}/${name}`), trainable });
  }
}
