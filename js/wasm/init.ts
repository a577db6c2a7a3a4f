// Chooses a WebAssembly build and loads it, once.

import { availableThreads, environmentVariable } from '#platform';
import { invalidArgument, OpError } from '../base/errors.js';
import { bestBuild, checkBuild, type Build } from '../platform/builds.js';
import { fileNameOf, offeredEdition, type Edition, type Part } from './editions/edition.js';
import { checkModule, useFiles, withWasm } from './files.js';
import { imageHost } from './image-decoder.js';
import { instantiate, type Instance } from './instantiate.js';
import { adoptCore, core } from './module.js';
import { MAX_THREADS, useThreads } from './threads/pool.js';

/** Options for `init`. */
export interface InitOptions {
  /**
   * How many threads may compute, the calling one included. By default one for each core, up to 4;
   * in Node, `TENSORLOOM_THREADS` sets another default. A page that is not cross-origin isolated
   * has one whatever is asked.
   */
  threads?: number;
  /**
   * The build to load, in place of the best one that the engine runs. In Node, `TENSORLOOM_BUILD`
   * sets a default.
   */
  build?: Build;
  /**
   * Where the WebAssembly is, if not beside the package's code: one of the package's `.wasm` files,
   * which is then the build, or a function that locates each by its name. In Node, a path will do.
   */
  wasmUrl?: string | URL | ((fileName: string) => string | URL);
  /**
   * The `WebAssembly.Module` of one of the entry point's builds, for places that forbid compiling,
   * such as Cloudflare Workers. It is then the build, and nothing is downloaded or compiled.
   */
  wasmModule?: object;
  /**
   * The compiled modules of the files that only some programs need, by file name:
   * `{ 'tensorloom.hdf5.wasm': module }`.
   */
  extraModules?: Readonly<Record<string, object>>;
}

/** What `init` chose. */
export interface RuntimeInfo {
  build: Build;
  /** The threads that large ops may use, the calling one included. */
  threads: number;
  /** Those of them that are up. Workers start in the background, and in Node only when needed. */
  runningThreads: number;
}

const MAX_DEFAULT_THREADS = 4;

let loading: Promise<void> | undefined;
let running: Instance;
const loadingParts: Partial<Record<Part, Promise<void>>> = {};

function chooseThreads(asked: number | undefined): number {
  const variable = environmentVariable('TENSORLOOM_THREADS');
  const available = availableThreads();
  const threads = asked ?? Number(variable ?? Math.min(available ?? 1, MAX_DEFAULT_THREADS));
  if (!Number.isInteger(threads) || threads < 1) {
    const [what, value] =
      asked === undefined ? ['TENSORLOOM_THREADS', variable] : ['threads', asked];
    throw new TypeError(`${what} must be a whole number from 1 up, but is ${value}`);
  }
  return available === undefined ? 1 : Math.min(threads, MAX_THREADS);
}

function forcedBuild(asked: Build | undefined): Build | undefined {
  if (asked !== undefined) return checkBuild(asked, 'build');
  const variable = environmentVariable('TENSORLOOM_BUILD');
  return variable === undefined ? undefined : checkBuild(variable, 'TENSORLOOM_BUILD');
}

// Only an entry point can call `init`, and importing it has offered its edition.
const fullest = () => offeredEdition() as Edition;

async function start(module: WebAssembly.Module, threads: number): Promise<void> {
  const instance = await instantiate(module);
  const { core, memory, edition: name } = instance;
  const edition = offeredEdition(name);
  if (name === 'lite' && edition !== fullest()) throw new Error("it is one of 'tensorloom/lite'");
  if (!edition) throw new Error("it is one of 'tensorloom', which has not been imported");
  adoptCore(core);
  edition.complete(core);
  Object.assign(core.host, imageHost(core));
  running = { ...instance, workers: memory && useThreads(core, { module, memory }, threads) };
}

function loadBuild(build: Build, threads: number, wasmUrl: InitOptions['wasmUrl']) {
  const usual = () => fullest().urlBesideCode(build);
  const file = { name: fileNameOf(fullest().stem, build), usual, wasmUrl, option: 'wasmModule' };
  return withWasm(file, (module) => start(module, threads));
}

function startGiven({ wasmModule, wasmUrl, build }: InitOptions, threads: number) {
  const rival = build !== undefined ? 'build' : isOneFile(wasmUrl) && 'a single wasmUrl';
  if (rival) throw invalidArgument(`wasmModule is the build, so it cannot be given with ${rival}`);
  return start(checkModule(wasmModule, 'wasmModule'), threads).catch((cause: Error) => {
    const message = `Cannot start wasmModule: ${cause.message}. Give this version's ${fileNameOf(fullest().stem, 'simd')}.`;
    throw new OpError('INVALID_ARGUMENT', message, { cause });
  });
}

function isOneFile(wasmUrl: InitOptions['wasmUrl']): boolean {
  return wasmUrl != null && typeof wasmUrl !== 'function';
}

async function load(options: InitOptions): Promise<void> {
  const { build, wasmUrl } = options;
  const threads = chooseThreads(options.threads);
  useFiles(options);
  if (options.wasmModule !== undefined) return startGiven(options, threads);
  const forced = forcedBuild(build);
  const best = forced ?? (isOneFile(wasmUrl) ? 'simd' : bestBuild(threads));
  try {
    await loadBuild(best, threads, wasmUrl);
  } catch (error) {
    if (forced || best === 'simd') throw error;
    // A site may serve only tensorloom.wasm, and a small device may refuse the shared memory.
    await loadBuild('simd', threads, wasmUrl);
  }
}

/**
 * Loads the runtime. Await it before making a tensor. `loadModel` calls it too, so options must be given
 * before that: later calls share the first one's result, unless that failed.
 *
 * @example
 * await tl.init();
 */
export function init(options?: InitOptions): Promise<void> {
  loading ??= load(options ?? {}).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

/**
 * Fetches that part, unless the loaded runtime has it.
 * @internal
 */
export async function loadPart(part: Part): Promise<void> {
  await (loadingParts[part] ??= offeredEdition(running.edition)!
    .addPart?.(part, running)
    .catch((error: unknown) => {
      delete loadingParts[part];
      throw error;
    }));
}

/** @internal */
export function needsExtraPart(ops: readonly string[]): boolean {
  return ops.some((op) => offeredEdition(running.edition)!.needsExtraPart?.(op));
}

/**
 * The build and the threads that are in use.
 *
 * @example
 * tl.runtimeInfo(); // { build: 'relaxed-threads', threads: 4, runningThreads: 4 }
 */
export function runtimeInfo(): RuntimeInfo {
  const runningThreads = 1 + core()._tl_running_workers();
  return { build: running.build, threads: running.workers?.countThreads() ?? 1, runningThreads };
}
