// The graph of a traced function for one input signature, and how it is called.

import { checked, core } from '../wasm/module.js';
import type { NativePreparedRun } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import { placeholder } from '../ops/creation.js';
import { invalidArgument, OpError } from '../base/errors.js';
import { Graph } from '../values/graph.js';
import { collect, dispose, keep } from '../values/lifetime.js';
import { graphBeingBuilt, traceInto } from '../values/mode.js';
import type { Operation } from '../values/operation.js';
import { Session } from '../run/session.js';
import { Tensor } from '../values/tensor.js';
import { currentAssumptions, type Assumptions } from '../values/assumptions.js';
import { resultsIn } from './function-results.js';
import { areSameItems, flatten, leavesOf, pack } from './nest.js';
import { variableObservers, numVariablesMade, type Variable } from '../variables/variable.js';
import { isObserved, replayIfWatched, type RunSpec } from '../autodiff/replay.js';
import { asGpuRun, beginGpuRun, noteStepCounters } from '../run/step-counts.js';
import type { TensorSpec } from './trace-arguments.js';
import { ObjectWatch } from './watch-objects.js';

/** A function, with the arguments of one call. */
export interface TraceableCall {
  fn: (...args: never[]) => unknown;
  /** Returns the arguments for `fn`, and calls `feed` for each tensor in them. */
  makeInputs: (feed: (spec: TensorSpec) => Tensor) => unknown[];
  /** Those that `makeInputs` does not copy. */
  objects: readonly unknown[];
}

function callOnCopies(fn: TraceableCall['fn'], inputs: unknown[]): unknown {
  const before = leavesOf(inputs);
  const result = fn(...(inputs as never[]));
  if (areSameItems(leavesOf(inputs), before)) return result;
  throw invalidArgument(
    'A traced function changes an array, object or Map among its arguments, which its caller would ' +
      'not see. Change a copy and return it, or keep the state in a tl.variable()',
  );
}

export class ConcreteFunction implements RunSpec {
  readonly graph = new Graph();
  /** The placeholders. */
  readonly feeds: Tensor[] = [];
  readonly fetches: Tensor[];
  /** Running these runs every stateful node, in program order. */
  readonly targets: Operation[];
  /** The arguments and the result, with `feeds` and `fetches` in them. */
  readonly inputs: unknown[];
  readonly outputs: unknown;
  /** `variable.resourceIn(graph)` is the output of its VarHandleOp. */
  readonly variables = new Set<Variable>();
  readonly session: Session;
  readonly assumptions: Assumptions;
  readonly madeVariables: boolean;
  /** Whether tracing again would give the same graph, for as long as the assumptions hold. */
  readonly isReusable: boolean;
  #prepared: NativePreparedRun | undefined;
  #numPendingRuns = 0;
  #isRetired = false;

  constructor({ fn, makeInputs, objects }: TraceableCall, assumptions: Assumptions) {
    const { graph } = this;
    const feed = ({ dtype, shape, name }: TensorSpec) => {
      this.feeds.push(placeholder(dtype, { shape, name: name ?? `args_${this.feeds.length}` }));
      return this.feeds.at(-1)!;
    };
    const noteVariable = (variable: Variable) => void this.variables.add(variable);
    core().keepProgramOrder(graph.native);
    graph.capturedTensors = new Map();
    variableObservers.add(noteVariable);
    const numMadeBefore = numVariablesMade();
    let made: Tensor[] = [];
    try {
      this.inputs = graph.asDefault(() => makeInputs(feed));
      using watch = new ObjectWatch(graph, assumptions);
      for (const object of objects) watch.add(object);
      const call = () => resultsIn(graph, callOnCopies(fn, this.inputs));
      [this.outputs, made] = assumptions.gather(() => traceInto(graph, () => collect(call)));
      watch.finish();
    } catch (error) {
      dispose(made);
      graph.dispose();
      throw error;
    } finally {
      variableObservers.delete(noteVariable);
    }
    this.assumptions = assumptions;
    this.madeVariables = numVariablesMade() > numMadeBefore;
    // A function that changes what it has read does something else the next time.
    this.isReusable = !this.madeVariables && assumptions.areComplete && assumptions.hold;
    // The function is going to run again, and may have cached a tensor that it used.
    for (const tensor of made) {
      if (!this.isReusable && assumptions.hasCaptured(tensor)) keep(tensor);
      else tensor.dispose();
    }
    assumptions.forgetDisposed();
    noteStepCounters(graph, this.variables);
    this.fetches = flatten(this.outputs);
    this.targets = graph.readOperations(core().lastEffect(graph.native));
    this.session = new Session(graph, { followsInputs: true });
  }

  /** The result for `values` as the feeds. */
  call(values: readonly Tensor[]): unknown {
    this.#requireVariables();
    const compute = () => (isObserved() ? this.#replay(values) : undefined) ?? this.#run(values);
    const results = graphBeingBuilt()
      ? compute()
      : asGpuRun(beginGpuRun(this.graph), values, compute);
    return this.outputs instanceof Tensor ? results[0] : pack(this.outputs, results);
  }

  /** Like `call` in eager mode with no tape, but able to wait for the GPU. */
  async callAsync(values: readonly Tensor[]): Promise<unknown> {
    this.#requireVariables();
    const feeds = new Map(this.feeds.map((feed, index) => [feed, values[index]]));
    this.#numPendingRuns++;
    try {
      const results = await this.session.runAsync([...this.fetches, ...this.targets], feeds);
      return pack(this.outputs, results as Tensor[]);
    } finally {
      this.#numPendingRuns--;
      if (this.#isRetired) this.retire();
    }
  }

  /** Frees it once its runs are over. A tape may yet need a custom gradient: that is left to be collected. */
  retire(): void {
    this.#isRetired = true;
    if (this.#numPendingRuns === 0 && this.graph.retained.length === 0) this.dispose();
  }

  dispose(): void {
    this.#prepared?.delete();
    this.#prepared = undefined;
    this.session.dispose();
    this.graph.dispose();
  }

  #requireVariables(): void {
    for (const variable of this.variables) {
      if (!variable.isDisposed) continue;
      throw new OpError(
        'FAILED_PRECONDITION',
        `This traced function uses the variable '${variable.name}', which has been disposed`,
      );
    }
  }

  #run(values: readonly Tensor[]): Tensor[] {
    if (!this.#prepared) {
      request().tensors(this.feeds).tensors(this.fetches).operations(this.targets);
      this.#prepared = checked(this.session.native.prepare());
    }
    request().tensors(values);
    return new Reply(this.#prepared.run()).tensors();
  }

  #replay(values: readonly Tensor[]): Tensor[] | undefined {
    currentAssumptions()?.adopt(this.assumptions);
    const outer = graphBeingBuilt();
    if (outer) noteStepCounters(outer, this.variables);
    if (this.graph.retained.length > 0) outer?.retained.push(this.graph);
    // A tape may follow the tensors that the function closed over, so they replace their constants.
    const captured = [...this.graph.capturedTensors!].filter(([, tensor]) => !tensor.isDisposed);
    const feeds = [...this.feeds, ...captured.map(([constant]) => constant)];
    const fed = [...values, ...captured.map(([, tensor]) => tensor)];
    const spec = { feeds, fetches: this.fetches, targets: this.targets };
    return replayIfWatched(this.session, spec, fed, this.variables);
  }
}
