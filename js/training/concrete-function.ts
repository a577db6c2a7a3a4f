// The graph of a traced function for one input signature, and how it is called.

import { checked, core } from '../core/module.js';
import type { NativePreparedRun } from '../core/native.js';
import { Reply, request } from '../core/wire.js';
import { placeholder } from '../creation.js';
import { OpError } from '../errors.js';
import { Graph } from '../graph.js';
import { tidy } from '../lifetime.js';
import type { Operation } from '../operation.js';
import { Session } from '../session.js';
import { Tensor } from '../tensor.js';
import { resultsIn } from './function-results.js';
import { flatten, pack } from './nest.js';
import { variableObservers } from './recording.js';
import { isObserved, replayIfWatched, type RunSpec } from './replay.js';
import type { TensorSpec } from './trace-arguments.js';
import type { Variable } from './variable.js';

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
  #prepared: NativePreparedRun | undefined;

  /** `makeInputs` returns the arguments for `fn`, and calls `feed` for each tensor in them. */
  constructor(
    fn: (...args: never[]) => unknown,
    makeInputs: (feed: (spec: TensorSpec) => Tensor) => unknown[],
  ) {
    const { graph } = this;
    const feed = ({ dtype, shape, name }: TensorSpec) => {
      this.feeds.push(placeholder(dtype, { shape, name: name ?? `args_${this.feeds.length}` }));
      return this.feeds.at(-1)!;
    };
    const noteVariable = (variable: Variable) => void this.variables.add(variable);
    core().keepProgramOrder(graph.native);
    graph.capturedTensors = new Map();
    variableObservers.add(noteVariable);
    try {
      this.inputs = graph.asDefault(() => makeInputs(feed));
      const call = () => resultsIn(graph, fn(...(this.inputs as never[])));
      this.outputs = graph.asDefault(() => tidy(call));
    } catch (error) {
      graph.dispose();
      throw error;
    } finally {
      variableObservers.delete(noteVariable);
    }
    this.fetches = flatten(this.outputs);
    this.targets = graph.readOperations(core().lastEffect(graph.native));
    this.session = new Session(graph, { followsInputs: true });
  }

  /** The result for `values` as the feeds. */
  call(values: readonly Tensor[]): unknown {
    this.#requireVariables();
    const results = (isObserved() ? this.#replay(values) : undefined) ?? this.#run(values);
    return this.outputs instanceof Tensor ? results[0] : pack(this.outputs, results);
  }

  /** Like `call` in eager mode with no tape, but able to wait for the GPU. */
  async callAsync(values: readonly Tensor[]): Promise<unknown> {
    this.#requireVariables();
    const feeds = new Map(this.feeds.map((feed, index) => [feed, values[index]]));
    const results = await this.session.runAsync([...this.fetches, ...this.targets], feeds);
    return pack(this.outputs, results as Tensor[]);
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
    // A tape may follow the tensors that the function closed over, so they replace their constants.
    const captured = [...this.graph.capturedTensors!].filter(([, tensor]) => !tensor.isDisposed);
    const feeds = [...this.feeds, ...captured.map(([constant]) => constant)];
    const fed = [...values, ...captured.map(([, tensor]) => tensor)];
    const spec = { feeds, fetches: this.fetches, targets: this.targets };
    return replayIfWatched(this.session, spec, fed, this.variables);
  }
}
