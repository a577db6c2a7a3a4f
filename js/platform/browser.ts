// What differs between platforms, for browsers and workers. node.ts exports the same names.

export { fetchWasm as compileWasm } from './fetch-wasm.js';

export function defaultWasmUrl(): string {
  // Bundlers recognise exactly this form, and then copy the file.
  return new URL('./tensorloom.wasm', import.meta.url).href;
}

/** Resolves once the event loop has had a turn. */
export function nextTask(): Promise<void> {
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
