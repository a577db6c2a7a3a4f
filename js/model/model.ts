// Model: a loaded model, ready to run.

import '../base/disposable.js';

import { invalidArgument, OpError } from '../base/errors.js';
import type { FileDestination } from '../platform/locate.js';
import type { Files } from '../files/write.js';
import type { Graph } from '../values/graph.js';
import { dispose, tidy } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import { isTensorLike, type Operand } from '../values/operand.js';
import { selfReporting } from '../values/assumptions.js';
import { checkOptions } from '../base/options.js';
import type { Tensor } from '../values/tensor.js';
import { isObserved, replayIfWatched } from '../autodiff/replay.js';
import type { Variable } from '../variables/variable.js';
import { placementOf, type Placement, type RunRecord } from '../run/placement.js';
import { StatefulModel, type Table } from '../checkpoint/stateful-model.js';
import { ModelSource, type LoadedModel } from './loaded-model.js';
import { chooseSignature, ModelCall, type RunOptions } from './model-call.js';
import { MutableTable } from './mutable-table.js';
import type { Signatures } from './signature.js';

/** Values by a signature's keys or by tensors' names; or the value of a signature's only input. */
export type ModelInputs =
  Readonly<Record<string, Operand>> | ReadonlyMap<string, Operand> | Operand;

/**
 * A model from `loadModel`. Its variables and tables keep their values between runs.
 *
 * @example
 * using model = await tl.loadModel('saved_model_folder');
 * const { y } = model.run({ x: [[1, 2]] });
 */
export class Model extends StatefulModel {
  #source: ModelSource | undefined;
  // The session's own may be for loading or saving.
  #latest: RunRecord | undefined;

  /** @internal */
  constructor(source: ModelSource) {
    super();
    if (!(source instanceof ModelSource)) throw new TypeError('Make a model with tl.loadModel()');
    this.#source = source;
    selfReporting.add(this);
  }

  /** The graph as the file has it, with TensorFlow's node names. */
  get graph(): Graph {
    return this.loaded.graph;
  }

  /**
   * The inputs and outputs of each signature. A file without any gets `serving_default`, keyed by
   * tensors' names: the results that nothing else uses, and the placeholders that they need.
   */
  get signatures(): Signatures {
    return this.loaded.signatures;
  }

  /** The variables, under their names in TensorFlow. A change to one shows in the next run. */
  get variables(): readonly Variable[] {
    return this.loaded.variables;
  }

  /**
   * For a model that loaded only because of `requireWeights: false`, the `NOT_FOUND` that loading
   * would have thrown. Whatever needs a missing value throws it.
   */
  get missingWeights(): OpError | undefined {
    return this.#source?.missing?.error;
  }

  /**
   * Computes a signature's outputs, or `options.outputs`, and returns them by those names. A plain
   * value takes the dtype of its input. Any tensor of the graph may be fed by name. A tape sees inside
   * the run, and under `trace` the model's nodes join the traced graph.
   */
  run(inputs: ModelInputs = {}, options: RunOptions = {}): Record<string, Tensor> {
    const [call, values] = this.#resolve(inputs, options);
    try {
      return tidy(() => call.arrange(this.#compute(call, call.convert(values), options)));
    } catch (error) {
      throw call.explain(error);
    }
  }

  /** Like `run`, on any device, and letting the event loop turn during a long run. */
  async runAsync(
    inputs: ModelInputs = {},
    options: RunOptions = {},
  ): Promise<Record<string, Tensor>> {
    const [call, values] = this.#resolve(inputs, options);
    const feeds = tidy(() => feedsOf(call, values));
    try {
      const { session } = call;
      const results = await session.runAsync(call.fetched, feeds, limitsOf(options));
      this.#latest = session.latestRun;
      return withDefaultGraph(null, () => call.arrange(results));
    } catch (error) {
      throw call.explain(error);
    } finally {
      dispose([...feeds.values()].filter((tensor) => !values.includes(tensor)));
    }
  }

  /** Where the latest run went. It is empty for one that a tape or a trace saw inside. */
  get placement(): Placement {
    return placementOf(this.isDisposed ? undefined : this.#latest);
  }

  /**
   * Writes a SavedModel with the values that the variables and tables have at the call. Without a
   * destination, it returns the files.
   */
  save(destination: FileDestination): Promise<void>;
  save(): Promise<Files>;
  async save(destination?: FileDestination): Promise<Files | void> {
    return withDefaultGraph(null, () => this.loaded.save(destination));
  }

  /** Whether `dispose()` has been called. */
  get isDisposed(): boolean {
    return this.#source === undefined;
  }

  /** Frees the graph, the variables and the tables. Tensors that runs returned stay valid. */
  dispose(): void {
    this.#source?.dispose();
    this.#source = undefined;
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get loaded(): LoadedModel {
    if (this.#source) return this.#source.current;
    throw new OpError('FAILED_PRECONDITION', 'This model has been disposed');
  }

  /** @internal */
  mutableTables(): Table[] {
    return MutableTable.allOf(this.loaded);
  }

  get #usableVariables(): readonly Variable[] {
    return this.missingWeights ? this.loaded.usableVariables : this.variables;
  }

  #compute(call: ModelCall, values: readonly Tensor[], options: RunOptions): Tensor[] {
    const { session, fed, fetched } = call;
    const spec = { feeds: fed, fetches: fetched, targets: [] };
    const replayed =
      isObserved() && replayIfWatched(session, spec, values, this.#usableVariables, options);
    const results =
      replayed ||
      session.run(fetched, new Map(fed.map((feed, i) => [feed, values[i]])), limitsOf(options));
    this.#latest = replayed ? undefined : session.latestRun;
    return results;
  }

  #resolve(inputs: ModelInputs, options: RunOptions): [ModelCall, Operand[]] {
    checkOptions('model.run()', options, 'signature', 'outputs', 'timeoutInMs', 'signal');
    const entries = this.#entriesOf(inputs, options);
    const keys = entries.map(([key]) => key);
    const id = JSON.stringify([keys, options.signature, options.outputs]);
    const { loaded } = this;
    let call = loaded.calls.get(id);
    if (!call) loaded.calls.set(id, (call = new ModelCall(loaded, keys, options)));
    return [call, entries.map(([, value]) => value)];
  }

  #entriesOf(inputs: ModelInputs, { signature }: RunOptions): [string, Operand][] {
    const tag = Object.prototype.toString.call(inputs);
    if (tag === '[object Map]') return [...(inputs as Map<string, Operand>)];
    if (tag === '[object Object]' && !isTensorLike(inputs)) return Object.entries(inputs);
    const keys = Object.keys(chooseSignature(this.loaded, { signature })!.inputs);
    if (keys.length === 1) return [[keys[0], inputs as Operand]];
    throw invalidArgument(
      `The model has ${keys.length} inputs, so give them by name: { ${keys.join(', ')} }`,
    );
  }
}

const limitsOf = ({ timeoutInMs, signal }: RunOptions) => ({ timeoutInMs, signal });

function feedsOf(call: ModelCall, values: readonly Operand[]): Map<Tensor, Tensor> {
  const tensors = withDefaultGraph(null, () => call.convert(values));
  return new Map(call.fed.map((fed, index) => [fed, tensors[index]]));
}
