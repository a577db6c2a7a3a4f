// Chooses a WebAssembly build and loads it, once.

import { availableThreads, compileWasm, defaultWasmUrl, environmentVariable } from '#platform';
import { bestBuild, checkBuild, fileNameOf, type Build } from '../platform/builds.js';
import { instantiate } from './instantiate.js';
import { adoptCore, core } from './module.js';
import { OpError } from '../base/errors.js';
import { redactError, redactLocation } from '../base/redact.js';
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
let chosen: { build: Build; countThreads: () => number };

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

/** Gives `use` one of the package's `.wasm` files. A failure says how to locate it. */
async function withWasm<T>(
  fileName: string,
  locate: () => string | URL,
  use: (module: WebAssembly.Module) => Promise<T>,
): Promise<T> {
  let url = 'its default location';
  try {
    url = String(locate());
    return await use(await compileWasm(url));
  } catch (error) {
    const cause = redactError(error, url);
    throw new OpError(
      'UNAVAILABLE',
      `Cannot load Tensorloom's WebAssembly from ${redactLocation(url)}: ${cause.message}. ` +
        `Say where this version's ${fileName} is with init({ wasmUrl }).`,
      { cause },
    );
  }
}

let locateFile: ((fileName: string) => string | URL) | undefined;

/**
 * Compiles a `.wasm` file that only some programs need. A `wasmUrl` function locates it too.
 * @internal
 */
export function compileExtra(fileName: string, usual: () => string): Promise<WebAssembly.Module> {
  const locate = () => locateFile?.(fileName) ?? usual();
  return withWasm(fileName, locate, async (module) => module);
}

function loadBuild(build: Build, threads: number, wasmUrl: InitOptions['wasmUrl']) {
  const fileName = fileNameOf(build);
  locateFile = typeof wasmUrl === 'function' ? wasmUrl : undefined;
  const locate = () =>
    typeof wasmUrl === 'function' ? wasmUrl(fileName) : (wasmUrl ?? defaultWasmUrl(build));
  return withWasm(fileName, locate, async (module) => {
    const { core, memory, build: found } = await instantiate(module);
    adoptCore(core);
    const countThreads = memory ? useThreads(core, { module, memory }, threads) : () => 1;
    chosen = { build: found, countThreads };
  });
}

async function load({ threads: askedThreads, build, wasmUrl }: InitOptions): Promise<void> {
  const threads = chooseThreads(askedThreads);
  const forced = forcedBuild(build);
  const isOneFile = wasmUrl != null && typeof wasmUrl !== 'function';
  const best = forced ?? (isOneFile ? 'simd' : bestBuild(threads));
  try {
    await loadBuild(best, threads, wasmUrl);
  } catch (error) {
    if (forced || best === 'simd') throw error;
    // A site may serve only tensorloom.wasm, and a small device may refuse the shared memory.
    await loadBuild('simd', threads, wasmUrl);
  }
}

/**
 * Loads the runtime. Await it before anything else. Later calls share the first one's result,
 * unless that failed.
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
 * The build and the threads that are in use.
 *
 * @example
 * tl.runtimeInfo(); // { build: 'relaxed-threads', threads: 4, runningThreads: 4 }
 */
export function runtimeInfo(): RuntimeInfo {
  const runningThreads = 1 + core()._tl_running_workers();
  return { build: chosen.build, threads: chosen.countThreads(), runningThreads };
}
