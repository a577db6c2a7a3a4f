// Session: runs a graph.

import './disposable.js';

import { nextTask } from '#platform';
import { checked, core } from './core/module.js';
import type { NativePreparedRun, NativeSession } from './core/native.js';
import { Reply, request } from './core/wire.js';
import { describeValue, invalidArgument, OpError } from './errors.js';
import { Graph } from './graph.js';
import { defaultGraph } from './mode.js';
import { RunArguments, type Feeds, type Fetched, type Fetches } from './run-arguments.js';
import type { Device } from './tensor.js';

/** Options for a `Session`. */
export interface SessionOptions {
  /** Where to run. The default is `'cpu'`. */
  device?: Device;
  /** Whether plans are rewritten for speed, as they are by default. The results are the same. */
  optimize?: boolean;
}

// `runAsync` looks at the clock after this many steps, and yields after this long.
const STEPS_PER_SLICE = 8;
const MILLISECONDS_PER_TASK = 10;

function requireDevice(device: unknown): void {
  if (device === 'cpu') return;
  if (device === 'webgpu') {
    throw new OpError('UNAVAILABLE', "The device 'webgpu' has not been enabled");
  }
  throw invalidArgument(`Unknown device ${describeValue(device)}; expected 'cpu' or 'webgpu'`);
}

/**
 * Runs a graph, and holds the state of its variables and tables. Each set of feeds and fetches is
 * planned once, and only the nodes that the fetches need are run.
 *
 * @example
 * using session = new tl.Session(graph);
 * const [y] = session.run(['Square:0'], { 'x:0': [1, 2] });
 */
export class Session {
  /** The graph that it runs, which may keep growing. */
  readonly graph: Graph;
  #native: NativeSession | undefined;
  readonly #prepared = new Map<string, NativePreparedRun>();

  /** Without a graph, it runs `defaultGraph()`. */
  constructor(graph?: Graph, options?: SessionOptions);
  /** @internal */
  constructor(graph: Graph, options: SessionOptions | undefined, native: NativeSession);
  constructor(graph = defaultGraph(), options: SessionOptions = {}, native?: NativeSession) {
    if (!(graph instanceof Graph)) {
      throw invalidArgument(`A session needs a Graph, but was given ${describeValue(graph)}`);
    }
    if (typeof options !== 'object' || options === null) {
      throw invalidArgument(`A session's options must be an object, not ${describeValue(options)}`);
    }
    requireDevice(options.device ?? 'cpu');
    this.graph = graph;
    this.#native = native ?? checked(core().Session.create(graph.native, options.optimize ?? true));
  }

  /**
   * Computes `fetches`: a tensor, an `IndexedSlices`, an operation or a name, or an array of them.
   * The results are eager, and an operation gives `null`. A name without `:` means the node's first
   * output, if it has any.
   *
   * Any tensor may be fed, by name in an object, or by name or itself in a `Map`. A plain value
   * takes the dtype of the tensor that it is fed to.
   */
  run<const F extends Fetches>(fetches: F, feeds?: Feeds): Fetched<F> {
    const args = new RunArguments(this.graph, fetches, feeds);
    const results = this.#call(args, (prepared) => new Reply(prepared.run()).tensors());
    return args.arrange(results) as Fetched<F>;
  }

  /** Like `run`, on any device, and letting the event loop turn during a long run. */
  async runAsync<const F extends Fetches>(fetches: F, feeds?: Feeds): Promise<Fetched<F>> {
    const args = new RunArguments(this.graph, fetches, feeds);
    const pending = this.#call(args, (prepared) => checked(prepared.start()));
    try {
      let deadline = performance.now() + MILLISECONDS_PER_TASK;
      while (!checked(pending.resume(STEPS_PER_SLICE))) {
        if (performance.now() < deadline) continue;
        await nextTask();
        if (this.isDisposed) throw new OpError('CANCELLED', 'The session was disposed in mid-run');
        deadline = performance.now() + MILLISECONDS_PER_TASK;
      }
      // The results must not belong to a `tidy` that this call was started in.
      await undefined;
      return args.arrange(new Reply(pending.takeResults()).tensors()) as Fetched<F>;
    } finally {
      pending.delete();
    }
  }

  /** Whether `dispose()` has been called. */
  get isDisposed(): boolean {
    return this.#native === undefined;
  }

  /** Frees the session's plans and state, and cancels its runs. Fetched tensors stay valid. */
  dispose(): void {
    for (const prepared of this.#prepared.values()) prepared.delete();
    this.#prepared.clear();
    this.#native?.delete();
    this.#native = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get native(): NativeSession {
    if (this.#native) return this.#native;
    throw new OpError('FAILED_PRECONDITION', 'This session has been disposed');
  }

  #prepare(args: RunArguments): NativePreparedRun {
    const { native } = this;
    const key = args.key();
    let prepared = this.#prepared.get(key);
    if (prepared) return prepared;
    request().tensors(args.fed).tensors(args.fetched).operations(args.targets);
    this.#prepared.set(key, (prepared = checked(native.prepare())));
    return prepared;
  }

  /** Calls `use` with the fed values as the request. */
  #call<T>(args: RunArguments, use: (prepared: NativePreparedRun) => T): T {
    const prepared = this.#prepare(args);
    return args.withFedValues((values) => {
      request().tensors(values);
      return use(prepared);
    });
  }
}
