// trace: turns a function into graphs, one for each input signature.

import '../base/disposable.js';

import { runOp, type NameOption } from '../values/dispatch.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import type { Graph } from '../values/graph.js';
import { tidy } from '../values/lifetime.js';
import { executingEagerly } from '../values/mode.js';
import type { Operand } from '../values/operand.js';
import { checkOptions } from '../base/options.js';
import { Tensor } from '../values/tensor.js';
import { isTypedArray } from '../base/typed-arrays.js';
import { Assumptions } from '../values/assumptions.js';
import type { TypedArray } from '../base/typed-arrays.js';
import { ConcreteFunction, type TraceableCall } from './concrete-function.js';
import { GraphVersions, MAX_MISSES } from './graph-versions.js';
import { mapLeaves } from './nest.js';
import { mapSpecs, TraceArguments, type InputSpec } from './trace-arguments.js';
import { Variable } from '../variables/variable.js';

/** The options of `trace`. */
export interface TraceOptions extends NameOption {
  /** A spec for each argument. One graph then serves every call, and plain values become tensors. */
  inputSignature?: readonly InputSpec[];
}

/** What `trace` returns. */
export interface TracedFunction<Args extends unknown[], Result> extends Disposable {
  (...args: Args): Result;
  /** A call that can wait for the GPU, and lets the event loop turn. No tape sees it. */
  runAsync(...args: Args): Promise<Result>;
  /** How many graphs have been built. */
  readonly numTraces: number;
  /** The graph for such arguments, which is built if need be. With an `inputSignature`, give none. */
  graphFor(...args: Args | []): Graph;
  /** Frees the graphs and their plans. The variables that they use stay. */
  dispose(): void;
  /** @internal */
  readonly inputSignature: readonly InputSpec[] | undefined;
  /**
   * Like `graphFor`, with all that a run needs.
   * @internal
   */
  concreteFunction(...args: Args | []): ConcreteFunction;
  /**
   * One for each kind of arguments so far.
   * @internal
   */
  concreteFunctions(): ConcreteFunction[];
}

/** A typed array arrives as a tensor. */
type OrTypedArrays<Args> = {
  [I in keyof Args]: Args[I] | (Tensor extends Args[I] ? TypedArray : never);
};

// This many graphs suggest that a value which varies is passed as a plain number or array.
const MANY_TRACES = 64;

/** What a graph of the function would give, computed op by op. */
function callEagerly({ fn, makeInputs }: TraceableCall, tensors: readonly Tensor[]): unknown {
  let next = 0;
  const toResult = (leaf: unknown) =>
    leaf instanceof Tensor || leaf instanceof Variable ? runOp('Identity', [leaf]) : leaf;
  return tidy(() => mapLeaves(fn(...(makeInputs(() => tensors[next++]) as never[])), toResult));
}

class Tracer {
  readonly signature: readonly InputSpec[] | undefined;
  numTraces = 0;
  readonly #fn: (...args: never[]) => unknown;
  readonly #name: string;
  readonly #functions = new Map<string, GraphVersions>();
  readonly #beingTraced = new Set<string>();
  // The objects in calls that had no graph, and how many calls in a row have brought a new one.
  readonly #met = new WeakSet<object>();
  #numNewcomers = 0;
  #isSameEagerly = true;
  #isDisposed = false;

  constructor(fn: (...args: never[]) => unknown, { name, inputSignature }: TraceOptions) {
    if (inputSignature !== undefined && !Array.isArray(inputSignature)) {
      throw invalidArgument(
        `inputSignature must be an array, but is ${describeValue(inputSignature)}`,
      );
    }
    this.#fn = fn;
    this.#name = name ?? (fn.name || 'anonymous');
    this.signature = inputSignature && (mapSpecs(inputSignature, (spec) => spec) as InputSpec[]);
  }

  call(args: unknown[]): unknown {
    const given = new TraceArguments();
    try {
      const key = this.#keyFor(args, given);
      if (executingEagerly() && this.#prefersEager(key, given)) {
        return callEagerly(this.#callWith(args, given), given.tensors);
      }
      return this.#choose('forCall', key, args, given).call(given.tensors);
    } finally {
      given.dispose();
    }
  }

  callAsync(args: unknown[]): Promise<unknown> {
    const given = new TraceArguments();
    try {
      // The run takes hold of its feeds before it first waits.
      return this.#choose('forCall', this.#keyFor(args, given), args, given).callAsync(
        given.tensors,
      );
    } finally {
      given.dispose();
    }
  }

  get concreteFunctions(): ConcreteFunction[] {
    const built = [...this.#functions.values()].flatMap(({ newest }) => newest ?? []);
    return built.map(({ inputs }) => this.concreteFunction(this.signature ? [] : inputs));
  }

  concreteFunction(args: unknown[]): ConcreteFunction {
    const given = new TraceArguments();
    try {
      const key = this.signature && args.length === 0 ? '' : this.#keyFor(args, given);
      return this.#choose('forReuse', key, args, given);
    } finally {
      given.dispose();
    }
  }

  dispose(): void {
    for (const each of this.#functions.values()) each.dispose();
    this.#functions.clear();
    this.#isDisposed = true;
  }

  #keyFor(args: unknown[], given: TraceArguments): string {
    if (!this.signature) return given.add(args);
    given.addAs(this.signature, args, 'arguments');
    return '';
  }

  /** An object that is made for one call would leave a graph that is never used again. */
  #prefersEager(key: string, { objects }: TraceArguments): boolean {
    const versions = this.#functions.get(key);
    const hasNewcomer = !versions && objects.some((each) => !this.#met.has(each));
    this.#numNewcomers = hasNewcomer ? this.#numNewcomers + 1 : 0;
    if (versions) return versions.prefersEager;
    for (const each of objects) this.#met.add(each);
    return this.#numNewcomers > MAX_MISSES && this.#isSameEagerly && !this.#isDisposed;
  }

  #choose(
    use: 'forCall' | 'forReuse',
    key: string,
    args: unknown[],
    given: TraceArguments,
  ): ConcreteFunction {
    const versions = this.#functions.get(key) ?? new GraphVersions();
    return versions[use](() => {
      const concrete = this.#trace(key, this.#callWith(args, given));
      this.#functions.set(key, versions);
      return concrete;
    });
  }

  #callWith(args: unknown[], { tensors, objects }: TraceArguments): TraceableCall {
    const makeInputs: TraceableCall['makeInputs'] = (feed) => {
      if (this.signature) return mapSpecs(this.signature, feed) as unknown[];
      let next = 0;
      return mapLeaves(args, (leaf) => {
        if (!(leaf instanceof Tensor) && !isTypedArray(leaf)) return leaf;
        const { dtype, shape } = tensors[next++];
        return feed({ dtype, shape });
      }) as unknown[];
    };
    return { fn: this.#fn, makeInputs, objects };
  }

  #trace(key: string, call: TraceableCall): ConcreteFunction {
    if (this.#isDisposed) {
      throw new OpError(
        'FAILED_PRECONDITION',
        `The traced function '${this.#name}' has been disposed`,
      );
    }
    if (this.#beingTraced.has(key)) {
      throw invalidArgument(`The traced function '${this.#name}' calls itself; use tl.whileLoop()`);
    }
    this.#beingTraced.add(key);
    try {
      const concrete = new ConcreteFunction(call, new Assumptions(this));
      this.#isSameEagerly &&= concrete.assumptions.isSameEagerly;
      if (++this.numTraces === MANY_TRACES) this.#warn();
      return concrete;
    } finally {
      this.#beingTraced.delete(key);
    }
  }

  #warn(): void {
    console.warn(
      `Tensorloom: '${this.#name}' has been traced ${MANY_TRACES} times. Each new shape, plain ` +
        "number or plain array, and each change to a class instance's fields, needs a graph of its " +
        'own: pass tensors, alone or in arrays and plain objects, or give an inputSignature',
    );
  }
}

/**
 * A function that does what `fn` does, as one call into WebAssembly. `fn` is called once for each
 * input signature, to build a graph: that is the dtypes and shapes of the tensors and typed arrays in
 * the arguments, and the values of everything else. Its updates of variables and its random ops run
 * on every call, in the order they were written; its other JavaScript runs only then. It is traced
 * again when something that it read from a class instance among the arguments has changed.
 *
 * @example
 * const step = tl.trace((ids) => sgd.minimize(() => loss(ids), [table]));
 * for (const ids of batches) step(ids).dispose();
 */
export function trace<Args extends unknown[] = Tensor[], Result = unknown>(
  fn: (...args: Args) => Result,
  options: TraceOptions & { inputSignature: readonly InputSpec[] },
): TracedFunction<{ [I in keyof Args]: Args[I] | Operand | Record<string, Operand> }, Result>;
export function trace<Args extends unknown[] = Tensor[], Result = unknown>(
  fn: (...args: Args) => Result,
  options?: TraceOptions,
): TracedFunction<OrTypedArrays<Args>, Result>;
export function trace(fn: (...args: never[]) => unknown, options: TraceOptions = {}): unknown {
  if (typeof fn !== 'function') {
    throw invalidArgument(`trace() needs a function, but was given ${describeValue(fn)}`);
  }
  const tracer = new Tracer(fn, checkOptions('trace()', options, 'inputSignature'));
  const traced = Object.assign((...args: unknown[]) => tracer.call(args), {
    inputSignature: tracer.signature,
    concreteFunction: (...args: unknown[]) => tracer.concreteFunction(args),
    concreteFunctions: () => tracer.concreteFunctions,
    runAsync: async (...args: unknown[]) => tracer.callAsync(args),
    graphFor: (...args: unknown[]) => tracer.concreteFunction(args).graph,
    dispose: () => tracer.dispose(),
    [Symbol.dispose]: () => tracer.dispose(),
  });
  return Object.defineProperty(traced, 'numTraces', { get: () => tracer.numTraces });
}
