// Layer: settings, weights that are made when the first input shows their shapes, and a call.

import type { DType } from '../../base/dtype.js';
import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { asNodeName } from '../../base/unique-names.js';
import { cast } from '../../ops/math-functions.js';
import { isPlainObject, leavesOf } from '../../trace/nest.js';
import { tidy } from '../../values/lifetime.js';
import type { Operand } from '../../values/operand.js';
import { nameScope } from '../../values/scopes.js';
import { formatShape, Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import { notInKeras3 } from '../layers/not-in-keras3.js';
import { isName } from '../parts/makers.js';
import { activityPenalty, getRegularizer, type RegularizerOption } from '../parts/regularizers.js';
import { withStoredParts } from '../parts/stored-parts.js';
import { sharedEntry } from '../saving/sharing.js';
import { apartFrom, arrangeFor, asTensors } from './arguments.js';
import {
  instanceName,
  mapKeys,
  serializeValue,
  snakeCase,
  type Serialized,
  type StoredConfig,
} from './config.js';
import { KerasTensor, recordCall, type LayerCall } from './keras-tensor.js';
import {
  settingsOf,
  type Call,
  type CallArgument,
  type CallOptions,
  type LayerOptions,
} from './layer-options.js';
import { maskOf, masksOf, withMask, type Mask } from './masks.js';
import { newName, reserveName } from './names.js';
import { instancesIn, mapInstances, type Dims, type Nested } from './nested.js';
import { isFloat, policyOf, type Policy } from './policy.js';
import { currentScope, withScope } from './scopes.js';
import { Traits } from './traits.js';

export type { Call, CallArgument, CallOptions, LayerOptions };

export type LayerClass<L extends Layer = Layer> = Omit<typeof Layer, 'prototype'> &
  (new (options: never) => L);

const describeInputs = (inputs: unknown) =>
  instancesIn(Tensor, inputs)
    .map(({ dtype, shape }) => `${dtype} ${formatShape(shape)}`)
    .join(', ');

const shapesOf = (nest: unknown) => mapInstances(Tensor, nest, ({ shape }) => shape as Dims);

/**
 * A step of a model, with its weights. A class of your own defines `call`, and `build` if it has
 * weights. Layers and models that it keeps in its fields by then are part of it.
 *
 * @example
 * class Scale extends tl.keras.Layer {
 *   build(shape) { this.factor = this.addWeight('factor', [shape.at(-1)], { initializer: 'ones' }); }
 *   call(x) { return tl.mul(x, this.factor); }
 * }
 */
export abstract class Layer<Config extends object = object> extends Traits {
  /** The class's name in Keras. By default, its name in JavaScript. */
  static readonly className?: string;
  /** Every setting with its default, or `undefined` if it has none. Without this, any are taken. */
  static readonly defaults?: object;

  readonly name: string;
  /** Its settings, with the defaults filled in. */
  readonly config: Readonly<Config>;
  /** Whether a mask passes through it unchanged. Otherwise it is dropped, but for `computeMask`. */
  supportsMasking = false;
  /** @internal */
  readonly policy: Policy;
  /** @internal */
  readonly inputShape: Readonly<Dims> | undefined;
  /** @internal */
  readonly calls: LayerCall[] = [];
  readonly #activityRegularizer: RegularizerOption | undefined;
  #isBuilt = false;

  constructor(options: LayerOptions & Partial<Config> = {}) {
    super(options?.trainable ?? true);
    const { className = new.target.name, defaults } = new.target;
    this.config = settingsOf(className, defaults, options) as Config;
    const { name, dtype, activityRegularizer, inputShape } = options;
    this.name = name === undefined ? newName(instanceName(className)) : reserveName(name);
    this.policy = policyOf(dtype ?? 'float32');
    this.inputShape = inputShape;
    this.#activityRegularizer = activityRegularizer;
  }

  /** Makes the weights, once, before the first call. `shapes` has those of the call's options. */
  build(_inputShape: Nested<Dims>, _shapes: Record<string, unknown>): void {}

  /** Computes the outputs with ops, eagerly or in a graph. Floats arrive in `computeDType`. */
  abstract call(inputs: Nested<Tensor>, call: Call): Nested<Tensor>;

  /** The masks of the outputs, in their order. */
  computeMask(_inputs: Nested<Tensor>, { mask }: Call): Mask {
    return this.supportsMasking ? mask : undefined;
  }

  /**
   * Applies the layer to stand-ins, to wire a model, or to tensors. Further inputs, such as
   * attention's `value`, follow, and the options come last.
   */
  apply<Out = KerasTensor>(inputs: Nested<KerasTensor>, ...rest: CallArgument[]): Out;
  apply<Out = Tensor>(inputs: Nested<Operand>, ...rest: CallArgument[]): Out;
  apply(inputs: unknown, ...rest: unknown[]): unknown {
    const options = isPlainObject(rest.at(-1)) ? (rest.pop() as CallOptions) : {};
    const named = this.nameArguments(rest, options);
    const known = ['training', 'mask', ...this.parameters.slice(1)];
    if ((this.constructor as LayerClass).defaults) checkOptions(this.className, named, ...known);
    if (instancesIn(KerasTensor, [inputs, named]).length > 0) return this.invoke(inputs, named);
    const call = () => apartFrom(inputs, this.invoke(asTensors(this, inputs), named));
    // The penalties must outlive the call.
    if (currentScope().losses) return call();
    const withMasks = (outputs: unknown) => [outputs, masksOf(outputs)];
    return tidy(() => withMasks(call()))[0];
  }

  /** The dtype that it computes in. */
  get computeDType(): DType {
    return this.policy.computeDType;
  }

  /** Whether its weights have been made. */
  get built(): boolean {
    return this.#isBuilt;
  }

  /** What it was first applied to. */
  get input(): KerasTensor {
    return this.#firstCall('input').inputs as KerasTensor;
  }

  /** What it gave when it was first applied. For several outputs, an array. */
  get output(): KerasTensor {
    return this.#firstCall('output').outputs as KerasTensor;
  }

  /** The class's name in Keras. */
  get className(): string {
    const type = this.constructor as LayerClass;
    return this.storedAs?.class_name ?? type.className ?? type.name;
  }

  /** Its settings as Keras 3 stores them. */
  getConfig(): StoredConfig {
    if (this.departure) throw notInKeras3(this, this.departure);
    const { name, trainable, policy } = this;
    // A class of one's own decides what its settings mean.
    const isKnown = (this.constructor as LayerClass).defaults !== undefined;
    const config = isKnown ? withStoredParts(this) : this.config;
    const given = this.#activityRegularizer;
    const penalty = given && { activityRegularizer: isName(given) ? getRegularizer(given) : given };
    const all = mapKeys({ name, trainable, dtype: policy.name, ...penalty, ...config }, snakeCase);
    return serializeValue(all, `A setting of the layer '${name}'`) as StoredConfig;
  }

  /** Adds a penalty to the loss that `fit` and `evaluate` compute. Call it in `call`. */
  addLoss(penalty: Tensor): void {
    currentScope().losses?.push(penalty);
  }

  /** A weight as `call` needs it: under a mixed policy, in `computeDType`. */
  valueOfWeight(weight: Variable): Tensor {
    const { dtype } = weight;
    return isFloat(dtype) && dtype !== this.computeDType
      ? cast(weight, this.computeDType)
      : weight.read();
  }

  /** @internal */
  serialize(): Serialized {
    return sharedEntry(this, () => ({
      module: this.module,
      class_name: this.className,
      config: this.getConfig(),
      registered_name: null,
      ...this.storedAs,
    }));
  }

  /**
   * Whether it takes one tensor, an array of them, or sees for itself.
   * @internal
   */
  get takes(): 'one' | 'list' | 'any' {
    return (this.constructor as LayerClass).defaults ? 'one' : 'any';
  }

  /**
   * `apply` for inputs that are already stand-ins or tensors, and arguments that have their names.
   * @internal
   */
  invoke(given: unknown, options: CallOptions = {}): unknown {
    const inputs = arrangeFor(this, given);
    if (instancesIn(KerasTensor, [inputs, options]).length > 0) {
      this.calls.push(recordCall(this, inputs, options));
      return this.calls.at(-1)!.outputs;
    }
    try {
      return nameScope(asNodeName(this.name), () => this.#compute(inputs, options));
    } catch (cause) {
      const where = `In the layer '${this.name}' (${this.className}), given ${describeInputs(inputs)}`;
      if (cause instanceof OpError)
        throw new OpError(cause.code, `${where}: ${cause.message}`, { cause });
      // Loading would blame the file for a mistake in supplied code.
      throw currentScope().isLoading ? invalidArgument(`${where}: ${cause}`, { cause }) : cause;
    }
  }

  /**
   * Builds it for inputs of these shapes, unless it has been.
   * @internal
   */
  ensureBuilt(inputShape: Nested<Dims>, shapes: Record<string, unknown> = {}): void {
    if (this.#isBuilt) return;
    // One of Keras's own may have a layer in its settings that it only copies.
    const settings = (this.constructor as LayerClass).defaults ? {} : this.config;
    this.whileBuilding(() => this.build(inputShape, shapes), settings);
    this.#isBuilt = true;
  }

  #compute(given: unknown, options: CallOptions): Nested<Tensor> {
    this.assumeUnchanged();
    const narrow = (x: Tensor) =>
      this.castsInputs && isFloat(x.dtype) && x.dtype !== this.computeDType
        ? withMask(cast(x, this.computeDType), maskOf(x))
        : x;
    const inputs = mapInstances(Tensor, given, narrow);
    const training = options.training ?? currentScope().isTraining;
    const mask = instancesIn(Tensor, options.mask).length > 0 ? options.mask : masksOf(inputs);
    const call = { ...(mapInstances(Tensor, options, narrow) as object), training, mask } as Call;
    if (!this.#isBuilt) this.ensureBuilt(shapesOf(inputs), shapesOf(options) as StoredConfig);
    const outputs = withScope({ isTraining: training }, () => this.call(inputs, call));
    const results = instancesIn(Tensor, outputs);
    if (results.length === 0) {
      throw invalidArgument(`call() must return tensors, but gave ${describeValue(outputs)}`);
    }
    const masks = leavesOf(this.computeMask(inputs, call)) as (Tensor | undefined)[];
    results.forEach((result, index) => withMask(result, masks[index]));
    const regularizer = this.#activityRegularizer;
    if (regularizer && currentScope().losses) {
      for (const result of results) this.addLoss(activityPenalty(regularizer, result));
    }
    return outputs;
  }

  #firstCall(what: string): LayerCall {
    if (this.calls.length > 0) return this.calls[0];
    throw new OpError(
      'FAILED_PRECONDITION',
      `The layer '${this.name}' has no ${what} until it is part of a model with an input`,
    );
  }
}
