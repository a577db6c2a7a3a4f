// GradientTape: records ops, to differentiate them afterwards.

import '../base/disposable.js';

import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { graphBeingBuilt, withDefaultGraph } from '../values/mode.js';
import type { Operand } from '../values/operand.js';
import { checkOptions } from '../base/options.js';
import { createFinalizers } from '../base/weak.js';
import type { Tensor } from '../values/tensor.js';
import {
  asList,
  sourceTensor,
  targetTensor,
  upstreamGradients,
  type GradientSource,
} from './gradient-wire.js';
import type { Gradient, SomeGradient } from '../values/indexed-slices.js';
import { NativeTape } from './recording.js';
import { variableObservers, Variable } from '../variables/variable.js';

/** Options for a `GradientTape`. */
export interface GradientTapeOptions {
  /** Whether `gradient` can be called more than once. Dispose such a tape when done with it. */
  persistent?: boolean;
  /** Whether trainable variables are watched once they are used, as they are by default. */
  watchAccessedVariables?: boolean;
}

interface TapeGradientOptions {
  /** The gradient that arrives at each target. By default, ones. */
  outputGradients?: Operand | readonly (Operand | null)[];
}

type Targets = Tensor | Variable | readonly (Tensor | Variable)[];

const finalizers = createFinalizers<NativeTape>((tape) => tape.delete());

/**
 * Records the ops that depend on trainable variables and on watched tensors. It belongs to the mode
 * that it was made in: eager, or one graph. Tapes can nest, for gradients of gradients.
 *
 * @example
 * using tape = new tl.GradientTape();
 * tape.watch(x);
 * const y = tape.record(() => tl.square(x));
 * tape.gradient(y, x); // 2x
 */
export class GradientTape {
  #native: NativeTape | undefined;
  readonly #watchesAccessed: boolean;
  readonly #variables = new Set<Variable>();

  constructor(options: GradientTapeOptions = {}) {
    const keys = ['persistent', 'watchAccessedVariables'] as const;
    checkOptions<GradientTapeOptions & { name?: string }>('GradientTape', options, ...keys);
    this.#watchesAccessed = options.watchAccessedVariables ?? true;
    this.#native = new NativeTape(Boolean(options.persistent), graphBeingBuilt());
    finalizers.register(this, this.#native, this);
  }

  /** Calls `fn` while recording, and returns its result. It cannot `await`. */
  record<T>(fn: () => T): T {
    const { graph, isSpent } = this.#tape;
    if (isSpent) {
      throw new OpError('FAILED_PRECONDITION', 'This tape has already given its gradients');
    }
    if (graph !== graphBeingBuilt()) {
      throw invalidArgument('A tape records only in the graph, or the eager mode, it was made in');
    }
    const result = this.#whileRecording(true, fn);
    if (result instanceof Promise) throw invalidArgument('A tape cannot record across an await');
    return result;
  }

  /** Calls `fn` without recording, and returns its result. */
  stopRecording<T>(fn: () => T): T {
    return this.#whileRecording(false, fn);
  }

  /** Has the tape record what is computed from these tensors or variables from now on. */
  watch(sources: GradientSource | readonly GradientSource[]): void {
    const tape = this.#tape;
    const list = Array.from(asList(sources));
    const tensors = () => list.map((source) => sourceTensor(source, 'watch()'));
    tape.watch(withDefaultGraph(tape.graph ?? null, tensors));
    for (const source of list) if (source instanceof Variable) this.#variables.add(source);
  }

  /** The variables that are watched, in the order they were first used. */
  watchedVariables(): Variable[] {
    return [...this.#variables];
  }

  /** The gradient of the sum of `target` for one source, or for each of an array of them. */
  gradient(target: Targets, source: GradientSource, options?: TapeGradientOptions): SomeGradient;
  gradient(
    target: Targets,
    sources: readonly GradientSource[],
    options?: TapeGradientOptions,
  ): SomeGradient[];
  gradient(
    target: Targets,
    sources: GradientSource | readonly GradientSource[],
    options: TapeGradientOptions & { name?: string } = {},
  ): Gradient | Gradient[] {
    const caller = 'gradient()';
    const tape = this.#tape;
    const { outputGradients } = checkOptions(caller, options, 'outputGradients');
    const differentiate = () =>
      tape.differentiate(
        Array.from(asList(target), (each) => targetTensor(each, caller)),
        upstreamGradients(outputGradients, target, 'outputGradients'),
        Array.from(asList(sources), (each) => sourceTensor(each, caller)),
      );
    const gradients = withDefaultGraph(tape.graph ?? null, () => tidy(differentiate));
    return Array.isArray(sources) ? gradients : gradients[0];
  }

  /** Frees what was recorded. */
  dispose(): void {
    finalizers.unregister(this);
    this.#native?.delete();
    this.#native = undefined;
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  get #tape(): NativeTape {
    if (this.#native) return this.#native;
    throw new OpError('FAILED_PRECONDITION', 'This tape has been disposed');
  }

  readonly #noteAccess = (variable: Variable): void => {
    if (!this.#watchesAccessed || !this.#native?.isRecording) return;
    if (variable.trainable && !this.#variables.has(variable)) this.watch(variable);
  };

  #whileRecording<T>(isRecording: boolean, fn: () => T): T {
    if (typeof fn !== 'function') {
      throw invalidArgument(`A tape needs a function, but was given ${describeValue(fn)}`);
    }
    const tape = this.#tape;
    const wasRecording = tape.isRecording;
    const isOutermost = !variableObservers.has(this.#noteAccess);
    tape.setRecording(isRecording);
    variableObservers.add(this.#noteAccess);
    try {
      return fn();
    } finally {
      if (isOutermost) variableObservers.delete(this.#noteAccess);
      tape.setRecording(wasRecording);
    }
  }
}
