// What every recurrent layer does around its cell: directions, masks, and where the states come from.

import { describeValue, invalidArgument, OpError } from '../../../base/errors.js';
import { zerosLike } from '../../../ops/fill.js';
import { stack } from '../../../ops/join-split.js';
import { reverse, transpose } from '../../../ops/layout.js';
import { cast } from '../../../ops/math-functions.js';
import { notEqual, where } from '../../../ops/math-logic.js';
import { reduceAny } from '../../../ops/reductions.js';
import { ensureShape, identity } from '../../../ops/shape.js';
import { leavesOf } from '../../../trace/nest.js';
import { tidy } from '../../../values/lifetime.js';
import { withDefaultGraph } from '../../../values/mode.js';
import { toTensor, type Operand } from '../../../values/operand.js';
import { formatShape, Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import {
  Layer,
  type Call,
  type CallOptions,
  type LayerClass,
  type LayerOptions,
} from '../../engine/layer.js';
import { maskOf, type Mask } from '../../engine/masks.js';
import type { Dims, Nested } from '../../engine/nested.js';
import { requireRank } from '../checks.js';
import { asDType } from '../precision.js';
import { without } from '../stored-settings.js';
import { checkStates, initialStatesOf, stepperOf, type RNNCell } from './cell.js';
import { scan, type ScanOptions } from './scan.js';
import { sizesOf, type Size } from '../shapes.js';
import { separateStates, type RecurrentSettings } from './settings.js';
import { groupStates } from './stacked-cells.js';

const swapLeadingAxes = (x: Tensor) =>
  transpose(x, { perm: x.shape!.map((_, axis) => (axis < 2 ? 1 - axis : axis)) });

/** A layer that takes a cell through a sequence. */
export abstract class Recurrent<
  Config extends RecurrentSettings = RecurrentSettings,
> extends Layer<Config> {
  override supportsMasking = true;
  /** It computes one step, and has the weights. */
  abstract readonly cell: RNNCell;
  /**
   * `Bidirectional` overrules the setting.
   * @internal
   */
  zeroesMasked = this.config.zeroOutputForMask;
  /** @internal */
  override departure = this.config.timeMajor ? 'has time as its first axis' : undefined;
  /**
   * With the batch and time, if the cell takes only one.
   * @internal
   */
  protected readonly inputRank: number | undefined = 3;
  #itemShape: Dims = [];

  /** @internal */
  constructor(
    /** @internal */
    readonly options: LayerOptions & Partial<Config> = {},
  ) {
    super(options);
  }

  /** What a stateful layer keeps between calls. */
  get states(): readonly Variable[] {
    return this.ownStates;
  }

  /** Sets the states of a stateful layer to zeros, or to one value each. */
  resetStates(values?: readonly Operand[]): void {
    const { states, name } = this;
    if (!this.config.stateful) {
      throw new OpError('FAILED_PRECONDITION', `The layer '${name}' is not stateful`);
    }
    if (values !== undefined && (!Array.isArray(values) || values.length !== states.length)) {
      throw invalidArgument(
        `The layer '${name}' needs an array of ${states.length} states, ` +
          `but is given ${describeValue(values)}`,
      );
    }
    const convert = (state: Variable, index: number) => {
      if (!values) return zerosLike(state);
      const value = toTensor(values[index], state.dtype, `A state of '${name}'`);
      if (String(value.shape) === String(state.shape)) return cast(value, state.dtype);
      const shapes = `${formatShape(state.shape)}, but is given ${formatShape(value.shape)}`;
      throw invalidArgument(`A state of '${name}' has the shape ${shapes}`);
    };
    tidy(() => states.map(convert).forEach((value, index) => states[index].assign(value)));
  }

  override build(shape: Dims): void {
    const { timeMajor, stateful } = this.config;
    requireRank(shape, this.inputRank ?? 3, this.inputRank ?? Infinity);
    const stepShape = shape.toSpliced(timeMajor ? 0 : 1, 1);
    if (stateful && stepShape.includes(null)) {
      throw invalidArgument('A stateful layer needs steps of a fixed shape, with a batchSize');
    }
    this.cell.ensureBuilt(stepShape);
    this.#itemShape = shape.slice(2);
    if (!stateful) return;
    const addStates = () =>
      initialStatesOf(this.cell, stepShape as number[]).forEach((value) =>
        this.addState('rnn_state', () => cast(value, this.policy.variableDType)),
      );
    withDefaultGraph(null, () => tidy(addStates));
  }

  call(given: Tensor, call: Call): Nested<Tensor> {
    const { timeMajor, goBackwards, returnSequences, returnState, stateful, unroll } = this.config;
    const timeFirst = (x: Tensor) => (timeMajor ? x : swapLeadingAxes(x));
    const inOrder = (x: Tensor) => (goBackwards ? reverse(timeFirst(x), [0]) : timeFirst(x));
    const x = inOrder(this.#conform(given));
    if (unroll && x.shape![0] === null && this.dialect !== 'tfjs') {
      throw invalidArgument('unroll needs an input whose length is fixed');
    }
    const stepShape = sizesOf(x).slice(1);
    const stepper = stepperOf(this.cell, { ...call, stepShape });
    const mask = this.#maskFor(given, call);
    const [output, states] = scan(stepper, x, this.#initialStates(stepShape, call), {
      mask: mask && inOrder(asDType(mask, 'bool')),
      skipped: mask ? this.#skipped(call, stepper.outputState) : 'zeros',
      returnSequences,
      unroll,
    });
    if (stateful) this.states.forEach((state, i) => state.assign(asDType(states[i], state.dtype)));
    const result = returnSequences ? timeFirst(output) : identity(output);
    const all = [result, ...states].map((each) => asDType(each, this.computeDType));
    return returnState ? all : all[0];
  }

  override computeMask(_: Tensor, { mask }: Call): Mask {
    return this.config.returnSequences ? (leavesOf(mask)[0] as Mask) : undefined;
  }

  override getConfig(): StoredConfig {
    const config = without(super.getConfig(), 'time_major', 'num_constants');
    // TensorFlow.js ignores it, whatever the length.
    return this.dialect === 'tfjs' ? { ...config, unroll: false } : config;
  }

  /** @internal */
  override get stepsRank(): number {
    return 3;
  }

  /** @internal */
  override get parameters(): readonly string[] {
    return ['sequences', 'initialState', 'mask', 'training', 'constants'];
  }

  /** @internal */
  override invoke(given: unknown, options: CallOptions = {}): unknown {
    const { numConstants = 0 } = this.config as { numConstants?: number };
    const [x, named] = separateStates(given, options, numConstants);
    if (!named.initialState) return super.invoke(x, named);
    const initialState = groupStates(this.cell, leavesOf(named.initialState));
    return super.invoke(x, { ...named, initialState });
  }

  /**
   * Makes its cell, with those of its own settings that the class has.
   * @internal
   */
  protected addCell<C extends RNNCell>(type: LayerClass<C>, name: string): C {
    const settings = Object.entries(this.config).filter(([key]) => key in type.defaults!);
    const options = { ...Object.fromEntries(settings), name, dtype: this.policy.name };
    return this.addLayer('cell', new type(options as never));
  }

  #conform(x: Tensor): Tensor {
    requireRank(x.shape as Dims, this.inputRank ?? 3, this.inputRank ?? Infinity);
    const differs = (size: number | null, axis: number) =>
      size !== null && (x.shape![axis + 2] ?? size) !== size;
    if (this.inputRank && this.#itemShape.some(differs)) {
      throw invalidArgument(`It was built for steps of the shape ${formatShape(this.#itemShape)}`);
    }
    if (!this.config.stateful) return x;
    const [axis, batchSize] = [this.config.timeMajor ? 1 : 0, this.states[0].shape![0]];
    if ((x.shape![axis] ?? batchSize) !== batchSize) {
      throw invalidArgument(`It is stateful, so each batch must have ${batchSize} sequences`);
    }
    return ensureShape(x, x.shape!.with(axis, batchSize));
  }

  #maskFor(x: Tensor, { mask: masks, initialState }: Call): Tensor | undefined {
    const mask = leavesOf(masks)[0];
    if (!(mask instanceof Tensor)) return undefined;
    const fits = (axis: number) =>
      (mask.shape![axis] ?? x.shape![axis]) === (x.shape![axis] ?? mask.shape![axis]);
    if ((mask.rank ?? 0) < 2 || !fits(0) || !fits(1)) {
      throw invalidArgument(
        `Its mask must have a value for each step, but has the shape ${formatShape(mask.shape)}`,
      );
    }
    if (!initialState || mask !== maskOf(x)) return mask;
    // Keras 3 hands a layer the mask that came with its input only if it is given no other tensor.
    if (this.dialect === 'keras3') return undefined;
    this.departure = "follows its input's mask although it has an initial state";
    return mask;
  }

  #skipped({ initialState }: Call, outputState: number | undefined): ScanOptions['skipped'] {
    const startsAtZero = !initialState && !this.config.stateful;
    if (this.dialect !== 'tfjs') {
      return this.zeroesMasked ? 'zeros' : startsAtZero && outputState === 0 ? 'state' : 'output';
    }
    if (this.zeroesMasked || !startsAtZero) this.departure = 'gives its state at a masked step';
    return 'state';
  }

  #initialStates(stepShape: Size[], { initialState }: Call): Tensor[] {
    const defaults = initialStatesOf(this.cell, stepShape);
    const fit = (x: Tensor, index: number) => asDType(x, defaults[index].dtype);
    const kept = this.states.map((state) => state.read()).map(fit);
    if (!initialState) return kept.length > 0 ? kept : defaults;
    const given = checkStates(this.cell, initialState, 'It is given').map(fit);
    if (kept.length === 0 || this.dialect !== 'keras2') return given;
    this.departure = 'takes its initial state only after a reset';
    const hasStarted = reduceAny(stack(kept.map((state) => reduceAny(notEqual(state, 0)))));
    return given.map((state, index) => where(hasStarted, kept[index], state));
  }
}
