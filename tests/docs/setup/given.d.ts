// What the samples that are not run take as given.
declare const canvas: HTMLCanvasElement;
declare const video: HTMLVideoElement;
declare module '*.wasm' {
  const compiled: WebAssembly.Module;
  export default compiled;
}
