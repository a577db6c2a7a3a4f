// Session: runs a graph.

import '../base/disposable.js';

import { nextTask } from '#platform';
import { checked, core } from '../wasm/module.js';
import type { NativePendingRun, NativePreparedRun, NativeSession } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { gpuIfEnabled, readMissing, requireDevice, type GpuRun } from '../wasm/gpu-link.js';
import { Graph } from '../values/graph.js';
import { defaultGraph } from '../values/default-graph.js';
import { isTracing, refuseTracing } from '../values/mode.js';
import { checkOptions } from '../base/options.js';
import { AutoRun, WHY_RUN_USES_CPU } from './auto-run.js';
import { placementOf, type Placement, type RunRecord } from './placement.js';
import { RunArguments, type Feeds, type Fetched, type Fetches } from './run-arguments.js';
import { watchLimits, type RunLimits } from './run-limits.js';
import type { Device, Tensor } from '../values/tensor.js';
import { asGpuRun, beginGpuRun } from './step-counts.js';

/** Options for a `Session`. */
export interface SessionOptions {
  /**
   * Where to run. The default is `'cpu'`. With `'auto'`, `runAsync` uses the GPU if WebGPU is enabled
   * on hardware and the run should be faster there. Its results are on the CPU either way.
   */
  device?: Device | 'auto';
  /** Whether plans are rewritten for speed, as they are by default. The results are the same. */
  optimize?: boolean;
  /**
   * Each node runs where its inputs are, as eager ops do.
   * @internal
   */
  followsInputs?: boolean;
}

// As the core's DevicePolicy numbers them.
const POLICIES = { cpu: 0, inputs: 1, webgpu: 2, auto: 0 };

// A run in slices looks at the clock after this many steps, and yields after this long.
const STEPS_PER_SLICE = 8;
const MILLISECONDS_PER_TASK = 10;

function watch(caller: string, limits: RunLimits) {
  return watchLimits(checkOptions(caller, limits, 'timeoutInMs', 'signal'));
}

const disposedInMidRun = () => new OpError('CANCELLED', 'The session was disposed in mid-run');

function runWatched(prepared: NativePreparedRun, check: () => void): Tensor[] {
  const pending = checked(prepared.start(false));
  try {
    do check();
    while (!checked(pending.resumeWithoutWaiting(STEPS_PER_SLICE)));
    return new Reply(pending.takeResults()).tensors();
  } finally {
    pending.delete();
  }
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
  #isAuto: boolean;
  // The graph whose variables it has.
  #original: Graph;
  #latest: RunRecord | undefined;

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
    const { device = 'cpu', optimize = true } = options;
    if (!['cpu', 'webgpu', 'auto'].includes(device)) {
      throw invalidArgument(
        `Unknown device ${describeValue(device)}; expected 'cpu', 'webgpu' or 'auto'`,
      );
    }
    this.#isAuto = device === 'auto';
    if (!this.#isAuto) requireDevice(device);
    const policy = POLICIES[options.followsInputs ? 'inputs' : device];
    this.graph = this.#original = graph;
    this.#native = native ?? checked(core().Session.create(graph.native, optimize, policy));
  }

  /**
   * Computes `fetches`: a tensor, an `IndexedSlices`, an operation or a name, or an array of them.
   * The results are eager, and an operation gives `null`. A name without `:` means the node's first
   * output, if it has any.
   *
   * Any tensor may be fed, by name in an object, or by name or itself in a `Map`. A plain value
   * takes the dtype of the tensor that it is fed to.
   */
  run<const F extends Fetches>(fetches: F, feeds?: Feeds, limits?: RunLimits): Fetched<F> {
    const check = limits === undefined ? undefined : watch('session.run()', limits);
    const args = new RunArguments(this.graph, fetches, feeds);
    const compute = (prepared: NativePreparedRun) =>
      check ? runWatched(prepared, check) : new Reply(prepared.run()).tensors();
    const onGpu = beginGpuRun(this.#original);
    const results = asGpuRun(onGpu, [], () => this.#call(args, onGpu, compute));
    if (this.#isAuto && this.#latest) this.#latest = { ...this.#latest, reason: WHY_RUN_USES_CPU };
    return args.arrange(results) as Fetched<F>;
  }

  /** Like `run`, on any device, and letting the event loop turn during a long run. */
  async runAsync<const F extends Fetches>(
    fetches: F,
    feeds?: Feeds,
    limits: RunLimits = {},
  ): Promise<Fetched<F>> {
    const check = watch('session.runAsync()', limits);
    const args = new RunArguments(this.graph, fetches, feeds);
    if (!this.#isAuto) return this.#runInSlices<F>(args, check);
    using auto = new AutoRun();
    try {
      return await this.#runInSlices<F>(args, check, auto);
    } catch (error) {
      if (!auto.leavesGpuAfter(error)) throw error;
      if (this.isDisposed) throw disposedInMidRun();
      return await this.#runInSlices<F>(args.withValues(auto.feeds), check, auto);
    }
  }

  async #runInSlices<F>(
    args: RunArguments,
    check: (() => void) | undefined,
    auto?: AutoRun,
  ): Promise<Fetched<F>> {
    const start = (prepared: NativePreparedRun, values: Tensor[]) =>
      auto?.start(prepared, values) ?? checked(prepared.start(false));
    const onGpu = beginGpuRun(this.#original);
    let pending: NativePendingRun | undefined;
    try {
      const started = (pending = this.#call(args, onGpu, start));
      const resume = () => checked(started.resume(STEPS_PER_SLICE));
      let deadline = performance.now() + MILLISECONDS_PER_TASK;
      for (check?.(); !(onGpu ? onGpu.during(resume) : resume()); check?.()) {
        const reading = readMissing(pending);
        if (!reading && performance.now() < deadline) continue;
        await (reading ?? nextTask());
        if (this.isDisposed) throw disposedInMidRun();
        deadline = performance.now() + MILLISECONDS_PER_TASK;
      }
      if (auto) {
        const [results, record] = await auto.finish(pending);
        this.#latest = record;
        return args.arrange(results) as Fetched<F>;
      }
      // Waiting also keeps the results out of a `tidy` that this call was started in.
      await gpuIfEnabled()?.verify();
      return args.arrange(new Reply(pending.takeResults()).tensors()) as Fetched<F>;
    } catch (error) {
      // An earlier node may have met the same bad index on the GPU. That must not fail a later run.
      if (error instanceof OpError && error.code === 'INVALID_ARGUMENT') {
        await gpuIfEnabled()?.verify();
      }
      throw error;
    } finally {
      pending?.delete();
      onGpu?.end();
    }
  }

  /** Where the latest run went. */
  get placement(): Placement {
    return placementOf(this.latestRun);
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

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get native(): NativeSession {
    if (this.#native) return this.#native;
    throw new OpError('FAILED_PRECONDITION', 'This session has been disposed');
  }

  /** @internal */
  get latestRun(): RunRecord | undefined {
    return this.isDisposed ? undefined : this.#latest;
  }

  /**
   * A session of a copy of the graph, with this one's settings, variables, tables and random state.
   * @internal
   */
  sharedWith(copy: Graph): Session {
    const session = new Session(copy, {}, checked(core().shareSession(this.native, copy.native)));
    session.#isAuto = this.#isAuto;
    session.#original = this.#original;
    return session;
  }

  /**
   * Throws what a run would if it needs ops that are not supported, without running anything.
   * @internal
   */
  requireSupported(fetched: readonly Tensor[], fed: readonly Tensor[]): void {
    this.#prepare(new RunArguments(this.graph, fetched, new Map(fed.map((feed) => [feed, 0]))));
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
  #call<T>(
    args: RunArguments,
    onGpu: GpuRun | undefined,
    use: (prepared: NativePreparedRun, values: Tensor[]) => T,
  ): T {
    if (isTracing()) {
      refuseTracing('Running a session', 'Call ops, model.run() or a traced function instead');
    }
    const prepared = this.#prepare(args);
    this.#latest = { prepared };
    return args.withFedValues((values) => {
      onGpu?.include(values);
      request().tensors(values);
      return use(prepared, values);
    });
  }
}
