// The one message that a worker gets.

/** `run` and `abandon` are places in the module's table of functions. */
export interface WorkerOrder {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  thread: number;
  run: number;
  abandon: number;
}
