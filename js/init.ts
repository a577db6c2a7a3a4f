// Loads the WebAssembly module, once.

import { compileWasm, defaultWasmUrl } from '#platform';
import { adoptCore } from './core/module.js';
import type { Core } from './core/native.js';
import { OpError } from './errors.js';
import createCore from './generated/core.js';

/** Options for `init`. */
export interface InitOptions {
  /** Where `tensorloom.wasm` is, if not beside the package's code. In Node, a path will do. */
  wasmUrl?: string | URL;
}

let loading: Promise<void> | undefined;

function instantiate(module: WebAssembly.Module): Promise<Core> {
  return new Promise((resolve, reject) => {
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ) => {
      WebAssembly.instantiate(module, imports)
        .then((instance) => receive(instance, module))
        .catch(reject);
    };
    createCore<Core>({ instantiateWasm }).then(resolve, reject);
  });
}

async function load(wasmUrl: string | URL | undefined): Promise<void> {
  let url = 'its default location';
  try {
    url = String(wasmUrl ?? defaultWasmUrl());
    adoptCore(await instantiate(await compileWasm(url)));
  } catch (cause) {
    throw new OpError(
      'UNAVAILABLE',
      `Cannot load Tensorloom's WebAssembly from ${url}: ${(cause as Error).message}. ` +
        "Say where this version's tensorloom.wasm is with init({ wasmUrl }).",
      { cause },
    );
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
  loading ??= load(options?.wasmUrl).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  return loading;
}
