// What differs between platforms, for browsers and workers. node.ts exports the same names.

import { workerSource } from '../generated/worker-source.js';
import type { WorkerOrder } from './worker-order.js';
import { fetchWasm } from './fetch-wasm.js';

export async function compileWasm(location: string): Promise<WebAssembly.Module> {
  return fetchWasm(toUrl(location));
}

/** Before version 8, Vite's development server moves the code to its cache, and nothing with it. */
export function inPackage(url: string): string {
  return url.replace('/node_modules/.vite/deps/', '/node_modules/tensorloom/dist/');
}

/** A page must wait for its files. */
export function compileAtOnce(): undefined {
  return undefined;
}

export function environmentVariable(): undefined {
  return undefined;
}

/** The number of cores, if workers can share memory here. */
export function availableThreads(): number | undefined {
  const canShare = globalThis.crossOriginIsolated && typeof Worker === 'function';
  return canShare ? navigator.hardwareConcurrency || 1 : undefined;
}

export function mayBlock(): boolean {
  return 'DedicatedWorkerGlobalScope' in globalThis;
}

/** A worker starts only while its parent is idle, so it cannot wait until there is work. */
export const startsWorkersOnDemand = false;

let workerBlobUrl: string | undefined;

/** Returns a function that sends the worker its order again. */
export function startWorker(order: () => WorkerOrder, onFailure: () => void): () => void {
  let worker: Worker | undefined;
  const send = () => worker?.postMessage(order());
  const attempt = (create: () => Worker, otherwise: () => void) => {
    try {
      worker = create();
      worker.onerror = (event) => {
        event.preventDefault();
        otherwise();
      };
      send();
    } catch {
      worker = undefined;
      otherwise();
    }
  };
  const fromBlob = () => {
    workerBlobUrl ??= URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }));
    return new Worker(workerBlobUrl);
  };
  // A strict content security policy allows only the file. Only the blob works from another origin,
  // or after a bundler that does not recognise this form.
  attempt(
    () => new Worker(new URL('./tensorloom.worker.js', import.meta.url)),
    () => attempt(fromBlob, onFailure),
  );
  return send;
}

/** Resolves once the event loop has had a turn. */
export function nextTask(): Promise<void> {
  // Only some of the runtimes for servers have channels.
  if (typeof MessageChannel !== 'function') return new Promise((resolve) => setTimeout(resolve));
  // A timer would wait 4 ms, or a second in a hidden tab.
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** There is no disk: every location is a URL. */
export async function placeOnDisk(): Promise<undefined> {
  return undefined;
}

/** Relative to the page or the worker, as `fetch` takes it. */
export function toUrl(location: string): URL {
  return new URL(location, globalThis.document?.baseURI ?? globalThis.location?.href);
}

export async function findGpu(): Promise<GPU> {
  if (navigator.gpu) return navigator.gpu;
  throw new Error('this browser has no navigator.gpu, or the page is not a secure context');
}

/** A page cannot know the size of its ArrayBuffers. */
export function arrayBufferBytes(): number | undefined {
  return undefined;
}
