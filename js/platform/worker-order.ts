// The message that a worker gets, and gets again if there is code to add.

/** `run` and `abandon` are places in the module's table of functions. */
export interface WorkerOrder {
  module: WebAssembly.Module;
  /** Split from `module`, whose table it fills. */
  extra?: WebAssembly.Module;
  memory: WebAssembly.Memory;
  thread: number;
  run: number;
  abandon: number;
}
