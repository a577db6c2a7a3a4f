// h5wasm's Emscripten module, which the build parts from its WebAssembly.

declare module 'h5wasm/module' {
  type Receive = (instance: WebAssembly.Instance, module: WebAssembly.Module) => void;

  export function createLibrary(options: {
    noInitialRun: boolean;
    instantiateWasm(imports: WebAssembly.Imports, receive: Receive): void;
  }): Promise<Awaited<typeof import('h5wasm').ready>>;
}
