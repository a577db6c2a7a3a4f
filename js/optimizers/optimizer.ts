// What all optimizers share: slots, the learning rate, clipping, weight decay and the step count.

import '../base/disposable.js';

import { requireName, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { gpuIfEnabled } from '../wasm/gpu-link.js';
import { tidy } from '../values/lifetime.js';
import { graphBeingBuilt, isTracing, refuseTracing, withDefaultGraph } from '../values/mode.js';
import { toTensor } from '../values/operand.js';
import type { Operation } from '../values/operation.js';
import { checkOptions } from '../base/options.js';
import { fill } from '../ops/fill.js';
import { clipByValue, mul } from '../ops/math-arithmetic.js';
import { cast } from '../ops/math-functions.js';
import { nameScope } from '../values/scopes.js';
import type { Tensor } from '../values/tensor.js';
import { applyRule, type Rule, type Update } from './apply-rule.js';
import { currentAssumptions, selfReporting } from '../values/assumptions.js';
import { clipByGlobalNorm, clipByNorm } from '../ops/clipping.js';
import { valueAndGrads } from '../autodiff/gradients.js';
import { flatten } from '../trace/nest.js';
import { Step } from './optimizer-step.js';
import { withoutRecording } from '../autodiff/recording.js';
import type { Schedule } from './schedules.js';
import { requireSettings } from '../base/settings.js';
import { mapValues, workingDType, type DenseOrSparse } from '../ops/dense-or-sparse.js';
import {
  asGpuRun,
  beginGpuSteps,
  markAsStepCounter,
  noteStepCounters,
} from '../run/step-counts.js';
import { slotVariable, variable as newVariable, Variable } from '../variables/variable.js';

/** The options that every optimizer takes. At most one kind of clipping can be set. */
export interface OptimizerOptions extends NameOption {
  /** A number, or a function of the number of steps taken so far. */
  learningRate?: number | Schedule;
  /** Each step first takes `learningRate * weightDecay` of a variable's value off it. */
  weightDecay?: number;
  /** The greatest norm of each gradient. */
  clipNorm?: number;
  /** The greatest magnitude of each element of a gradient. */
  clipValue?: number;
  /** The greatest norm of all the gradients together. */
  globalClipNorm?: number;
  /**
   * Whether a sparse gradient changes only its own rows, so that a step costs only those. By default
   * it acts exactly as the dense one would: momentum, running averages and decay move every row.
   */
  lazy?: boolean;
}

/** A gradient, or `null` to leave the variable alone, and its variable. */
export type GradientAndVariable = readonly [Operand | null, Variable];

const CLIP_KEYS = ['clipNorm', 'clipValue', 'globalClipNorm'] as const;
const KEYS = ['learningRate', 'weightDecay', 'lazy', ...CLIP_KEYS] as const;

function requireVariables(variables: readonly Variable[], caller: string): void {
  if (!Array.isArray(variables)) {
    throw invalidArgument(
      `${caller} needs an array of variables, but was given ${describeValue(variables)}`,
    );
  }
  for (const each of variables) {
    if (!(each instanceof Variable)) {
      throw invalidArgument(
        `${caller} can only change a variable, but was given ${describeValue(each)}`,
      );
    }
    if (!each.dtype.includes('float')) {
      throw invalidArgument(`${caller} needs floats, but variable '${each.name}' is ${each.dtype}`);
    }
  }
}

/** Changes variables by their gradients. It works eagerly, in a graph and under `trace`. */
export abstract class Optimizer {
  /** The start of the names of its own variables. */
  readonly name: string;
  /** The number of steps taken: an `int64` variable. */
  readonly iterations: Variable;
  /**
   * The name and first value of each slot that a variable gets.
   * @internal
   */
  readonly initialSlots: readonly [string, number][];
  /** @internal */
  readonly slots = new Map<Variable, Variable[]>();
  /**
   * As they were given, with the weight decay filled in.
   * @internal
   */
  readonly options: Readonly<OptimizerOptions>;
  readonly #rule: Rule;
  readonly #rate: Variable | Schedule;
  readonly #slotPrefixes = new Set<string>();
  readonly #undecayed = new WeakSet<Variable>();

  /** @internal */
  protected constructor(
    options: OptimizerOptions,
    defaults: { name: string; learningRate: number; weightDecay?: number },
    rule: Rule,
    initialSlots: Record<string, number>,
  ) {
    selfReporting.add(this);
    const { name = defaults.name, learningRate = defaults.learningRate } = options;
    const { weightDecay = defaults.weightDecay ?? 0 } = options;
    requireName(name);
    requireSettings('at least 0', { weightDecay });
    if (typeof learningRate !== 'function') requireSettings('a finite number', { learningRate });
    const clips = CLIP_KEYS.filter((key) => options[key] !== undefined);
    if (clips.length > 1) throw invalidArgument(`Only one of ${clips.join(' and ')} can be set`);
    for (const key of clips) requireSettings('a positive number', { [key]: options[key] });

    this.name = name;
    this.options = { ...options, weightDecay };
    this.#rule = rule;
    this.initialSlots = Object.entries(initialSlots);
    this.iterations = newVariable(0n, { name: `${name}/iteration`, trainable: false });
    markAsStepCounter(this.iterations);
    // A variable, so that a traced step sees a change.
    this.#rate =
      typeof learningRate === 'function'
        ? learningRate
        : newVariable(learningRate, { name: `${name}/learning_rate`, trainable: false });
  }

  /** @internal */
  protected static checkOptions<Options extends OptimizerOptions>(
    caller: string,
    options: Options,
    ...keys: (keyof Options & string)[]
  ): Options {
    return checkOptions(caller, options, ...keys, ...KEYS);
  }

  /** The rate of the next step, as a `float32`. Reading it is refused while tracing. */
  get learningRate(): number {
    if (isTracing()) {
      refuseTracing(
        "Reading an optimizer's learningRate",
        'Read it outside the function, or compute the rate with a schedule',
      );
    }
    return withDefaultGraph(null, () => tidy(() => this.#currentRate().array() as number));
  }

  /** Throws if the rate follows a schedule. In a traced function, every call sets it. */
  set learningRate(learningRate: number) {
    const rate = this.#rate;
    requireSettings('a finite number', { learningRate });
    if (!(rate instanceof Variable)) {
      throw invalidArgument('The learning rate follows a schedule, so it cannot be set');
    }
    if (isTracing()) rate.assign(learningRate);
    else withDefaultGraph(null, () => rate.assign(learningRate));
  }

  /** All of its state, for a checkpoint: the step count, the learning rate and the slots. */
  get variables(): Variable[] {
    const rate = this.#rate instanceof Variable ? [this.#rate] : [];
    return [this.iterations, ...rate, ...[...this.slots.values()].flat()];
  }

  /** Makes the slots of these variables, as their first step would. Call it before restoring them. */
  build(variables: readonly Variable[]): void {
    if (this.iterations.isDisposed) {
      throw new OpError('FAILED_PRECONDITION', 'This optimizer has been disposed');
    }
    requireVariables(variables, 'An optimizer');
    if (this.initialSlots.length === 0) return;
    for (const each of variables) if (!this.slots.has(each)) this.#addSlots(each);
  }

  /** Exempts variables, such as biases, from `weightDecay`, in eager and traced steps from now on. */
  excludeFromWeightDecay(variables: readonly Variable[]): void {
    requireVariables(variables, 'excludeFromWeightDecay()');
    for (const each of variables) this.#undecayed.add(each);
  }

  /**
   * Takes one step down the gradient of `loss()`, and returns the loss from before it. In a graph,
   * fetching that tensor takes the step.
   *
   * @example
   * sgd.minimize(() => tl.reduceSum(tl.square(tl.gather(table, ids))), [table]).dispose();
   */
  minimize(loss: () => Tensor | Variable, variables: readonly Variable[]): Tensor {
    requireVariables(variables, 'minimize()');
    return tidy(() => {
      const { value, grads } = valueAndGrads(loss, variables);
      const step = this.#takeStep(
        grads.map((gradient, i) => [gradient, variables[i]]),
        value,
      );
      return value.isSymbolic ? step.after(() => runOp('Identity', [value])) : value;
    });
  }

  /**
   * Takes one step. If it fails, every variable and slot, and the step count, are as they were. In a
   * graph, it returns the node to run.
   */
  applyGradients(gradsAndVars: Iterable<GradientAndVariable>): Operation | undefined {
    const pairs = Symbol.iterator in Object(gradsAndVars) ? [...gradsAndVars] : undefined;
    if (!pairs?.every((pair) => Array.isArray(pair) && pair.length === 2)) {
      throw invalidArgument('applyGradients() needs an array of [gradient, variable] pairs');
    }
    let last: Operation | undefined;
    tidy(() => void (last = this.#takeStep(pairs).lastWrite));
    return last;
  }

  /** Frees the slots and the other variables of its own. */
  dispose(): void {
    for (const each of this.variables) each.dispose();
    this.slots.clear();
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /**
   * The scalar inputs of the rule's ops, in their order.
   * @internal
   */
  protected abstract scalars(step: Step, dtype: DType): Tensor[];

  /**
   * Writes the state that belongs to no one variable, after the others.
   * @internal
   */
  protected finishStep?(step: Step): void;

  /**
   * Undoes `build` for a variable whose slots nothing has used yet.
   * @internal
   */
  removeSlots(owner: Variable): void {
    for (const slot of this.slots.get(owner) ?? []) {
      this.#slotPrefixes.delete(slot.name.replace(/\/[^/]*$/, ''));
      slot.dispose();
    }
    this.slots.delete(owner);
  }

  #addSlots(owner: Variable): void {
    let prefix = `${this.name}/${owner.name}`;
    for (let n = 1; this.#slotPrefixes.has(prefix); n++) prefix = `${this.name}/${owner.name}_${n}`;
    const dtype = workingDType(owner.dtype);
    const slots: Variable[] = [];
    try {
      for (const [slot, value] of this.initialSlots) {
        const initial = () =>
          fill(owner.shape as number[], toTensor(value, dtype, slot).to(owner.device));
        slots.push(slotVariable(initial, { name: `${prefix}/${slot}`, trainable: false }));
      }
    } catch (error) {
      for (const slot of slots) slot.dispose();
      throw error;
    }
    this.#slotPrefixes.add(prefix);
    this.slots.set(owner, slots);
  }

  #currentRate(): Tensor {
    if (this.#rate instanceof Variable) return this.#rate.read();
    const result = this.#rate(cast(this.iterations, 'float32'));
    const rate = toTensor(result, 'float32', "A schedule's result");
    return runOp('EnsureShape', [cast(rate, 'float32')], { shape: [] });
  }

  #takeStep(all: GradientAndVariable[], loss?: Tensor): Step {
    this.build(all.map(([, variable]) => variable));
    const pairs = all.filter(([gradient]) => gradient !== null && gradient !== undefined);
    if (pairs.length === 0) throw invalidArgument('There is no gradient for any of the variables');
    const run = () => {
      const step = new Step(this.iterations, this.#currentRate());
      const gradients = this.#clip(pairs.map(([given, variable]) => step.check(given!, variable)));
      for (const needed of loss ? [loss, ...gradients] : gradients) step.require(needed);
      const updates = pairs.map(([, variable], i) => this.#updateOf(step, variable, gradients[i]));
      applyRule(step, this.#rule, updates);
      this.finishStep?.(step);
      step.write('AssignAddVariableOp', [this.iterations, 1n]);
      return step;
    };
    const take = () => withoutRecording(() => nameScope(this.name, run));
    const graph = graphBeingBuilt();
    if (graph) noteStepCounters(graph, [this.iterations]);
    if (graph || !gpuIfEnabled()) return take();
    const gradients = pairs.flatMap(([given]) => (Array.isArray(given) ? [] : flatten(given)));
    return asGpuRun(
      beginGpuSteps([this.iterations]),
      loss ? [loss, ...gradients] : gradients,
      take,
    );
  }

  #clip(gradients: DenseOrSparse[]): DenseOrSparse[] {
    const { clipNorm, clipValue, globalClipNorm } = this.options;
    if (globalClipNorm)
      return clipByGlobalNorm(gradients, globalClipNorm).clipped as DenseOrSparse[];
    if (clipNorm) return gradients.map((gradient) => clipByNorm(gradient, clipNorm));
    if (!clipValue) return gradients;
    const clip = (values: Tensor) => clipByValue(values, -clipValue, clipValue);
    return gradients.map((gradient) => mapValues(gradient, clip));
  }

  #isDecayed(variable: Variable): boolean {
    const read = () => !this.#undecayed.has(variable);
    currentAssumptions()?.expect(read, read());
    return read();
  }

  #updateOf(step: Step, variable: Variable, gradient: DenseOrSparse): Update {
    const { weightDecay, lazy } = this.options;
    const dtype = workingDType(variable.dtype);
    const slots = this.slots.get(variable) ?? [];
    // Throws now if one of them has been disposed.
    for (const slot of slots) slot.resource();
    const decay =
      weightDecay && this.#isDecayed(variable)
        ? step.shared('decay', dtype, () => mul(step.learningRate(dtype), weightDecay))
        : undefined;
    const scalars = this.scalars(step, dtype);
    return { variable, slots, gradient, scalars, decay, isLazy: Boolean(lazy) };
  }
}
