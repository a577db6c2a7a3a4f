// Finds and compiles the package's `.wasm` files, unless the program has given them compiled.

import { compileAtOnce, compileWasm, inPackage } from '#platform';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { redactError, redactLocation } from '../base/redact.js';
import { bundledUrl } from './bundled-files.js';

/** @internal */
export interface FileOptions {
  wasmUrl?: string | URL | ((fileName: string) => string | URL);
  extraModules?: Readonly<Record<string, object>>;
}

let given: FileOptions = {};

/** @internal */
export function checkModule(value: unknown, what: string): WebAssembly.Module {
  // A test runner's sandbox has a class of its own.
  if (Object.prototype.toString.call(value) === '[object WebAssembly.Module]') return value!;
  throw invalidArgument(
    `${what} must be a compiled WebAssembly.Module, but is ${describeValue(value)}`,
  );
}

/** @internal */
export function useFiles({ wasmUrl, extraModules = {} }: FileOptions): void {
  if (Object.prototype.toString.call(extraModules) !== '[object Object]') {
    throw invalidArgument(
      `extraModules must be an object of modules by file name, but is ${describeValue(extraModules)}`,
    );
  }
  for (const [name, module] of Object.entries(extraModules)) {
    if (!/^tensorloom\..*\.wasm$/.test(name)) {
      throw invalidArgument(`In extraModules, '${name}' is not the name of one of the .wasm files`);
    }
    checkModule(module, `extraModules['${name}']`);
  }
  given = { wasmUrl, extraModules };
}

/**
 * Gives `use` a file, which is at `usual()` unless `wasmUrl` or a bundler says otherwise. A failure
 * names the ways to supply it, of which `option` is the one for a compiled module.
 * @internal
 */
export async function withWasm<T>(
  file: { name: string; usual: () => string; wasmUrl: FileOptions['wasmUrl']; option: string },
  use: (module: WebAssembly.Module) => Promise<T>,
): Promise<T> {
  const { name, usual, wasmUrl, option } = file;
  let url = 'its default location';
  try {
    const asked = typeof wasmUrl === 'function' ? wasmUrl(name) : wasmUrl;
    url = String(asked ?? bundledUrl(name) ?? inPackage(usual(), name));
    return await use(await compileWasm(url));
  } catch (error) {
    const cause = redactError(error, url);
    throw new OpError(
      'UNAVAILABLE',
      `Cannot load Tensorloom's WebAssembly from ${redactLocation(url)}: ${cause.message}. ` +
        `Say where this version's ${name} is with init({ wasmUrl }) or, where compiling is ` +
        `forbidden, give it compiled with init({ ${option} }).`,
      { cause },
    );
  }
}

/**
 * A `.wasm` file that only some programs need. `usual` must spell out
 * `new URL('./NAME.wasm', import.meta.url).href`, for bundlers to find.
 * @internal
 */
export async function compileExtra(name: string, usual: () => string): Promise<WebAssembly.Module> {
  const wasmUrl = typeof given.wasmUrl === 'function' ? given.wasmUrl : undefined;
  const file = { name, usual, wasmUrl, option: 'extraModules' };
  return given.extraModules?.[name] ?? withWasm(file, async (module) => module);
}

/**
 * Such a file, if it can be had without waiting.
 * @internal
 */
export function extraAtOnce(name: string): WebAssembly.Module | undefined {
  return given.extraModules?.[name] ?? compileAtOnce(name);
}
