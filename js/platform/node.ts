// What differs between platforms, for Node. browser.ts exports the same names.

import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';

import { workerSource } from '../generated/worker-source.js';
import type { WorkerOrder } from './worker-order.js';
import { fetchWasm } from './fetch-wasm.js';

export { placeOnDisk } from './disk-folder.js';

/**
 * A bundler for servers may give a page's URL for the file, as Next.js's webpack does, or leave the
 * file behind. The installed package still has it.
 */
export function inPackage(url: string, fileName: string): string {
  if (url.startsWith('file:') && existsSync(fileURLToPath(url))) return url;
  // Spelt so, Next.js deploys the package's `.wasm` files with a webpack build. Turbopack has copies.
  const stem = basename(fileName, '.wasm');
  const paths = [
    join(/* turbopackIgnore: true */ dirname(fileURLToPath(import.meta.url)), fileName),
    join(/* turbopackIgnore: true */ process.cwd(), 'node_modules/tensorloom/dist', `${stem}.wasm`),
  ];
  return paths.find(existsSync) ?? url;
}

export function environmentVariable(name: string): string | undefined {
  try {
    return process.env[name] || undefined;
  } catch {
    // Deno, without `--allow-env`.
    return undefined;
  }
}

/** The number of cores, if workers can share memory here. */
export function availableThreads(): number | undefined {
  return availableParallelism();
}

export function mayBlock(): boolean {
  return true;
}

export const startsWorkersOnDemand = true;

/** Returns a function that sends the worker its order again. */
export function startWorker(order: () => WorkerOrder, onFailure: () => void): () => void {
  const script = `const self = require('node:worker_threads').parentPort;${workerSource}`;
  // Without the program's options, the worker does not run its preloads and loaders again.
  const worker = new Worker(script, { eval: true, execArgv: [], env: {} });
  worker.on('error', onFailure);
  const send = () => worker.postMessage(order());
  send();
  worker.unref();
  return send;
}

/** `location` is a URL or a path. */
export async function compileWasm(location: string): Promise<WebAssembly.Module> {
  if (/^(https?|data|blob):/i.test(location)) return fetchWasm(toUrl(location));
  const path = location.startsWith('file:') ? fileURLToPath(location) : location;
  return WebAssembly.compile(await readFile(path));
}

/** One of the package's `.wasm` files, if the installed package has it. */
export function compileAtOnce(fileName: string): WebAssembly.Module | undefined {
  const path = inPackage('', fileName);
  return path ? new WebAssembly.Module(readFileSync(path)) : undefined;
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
  const webgpu = await import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(
    (cause: Error) => {
      throw new Error(
        `the package 'webgpu' cannot be loaded (npm install webgpu): ${cause.message}`,
      );
    },
  );
  // Drivers zero workgroup memory in ways that take SwiftShader a second to compile. Dawn's own way
  // is a loop.
  return webgpu.create([
    'disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension',
  ]);
}

/** The size of all the program's ArrayBuffers. */
export function arrayBufferBytes(): number | undefined {
  try {
    return process.memoryUsage().arrayBuffers;
  } catch {
    // It opens a file, which a process with too many open cannot do.
    return undefined;
  }
}
