// What differs between platforms, for Node. browser.ts exports the same names.

import { readFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { fetchWasm } from './fetch-wasm.js';

export { placeOnDisk } from './disk-folder.js';

export function defaultWasmUrl(): string {
  return new URL('./tensorloom.wasm', import.meta.url).href;
}

/** `location` is a URL or a path. */
export async function compileWasm(location: string): Promise<WebAssembly.Module> {
  if (/^(https?|data|blob):/i.test(location)) return fetchWasm(location);
  const path = location.startsWith('file:') ? fileURLToPath(location) : location;
  return WebAssembly.compile(await readFile(path));
}

/** Resolves once the event loop has had a turn. */
export function nextTask(): Promise<void> {
  return setImmediate();
}

export function toUrl(location: string): URL {
  return new URL(location);
}

export async function findGpu(): Promise<GPU> {
  if (globalThis.navigator?.gpu) return navigator.gpu;
  // A name that is not a literal keeps the bundler away from the optional package.
  const name = 'webgpu';
  const webgpu = await import(name).catch((cause: Error) => {
    throw new Error(`the package 'webgpu' cannot be loaded (npm install webgpu): ${cause.message}`);
  });
  return webgpu.create([]);
}
