// The whole script of a worker: it instantiates the module over the shared memory, and stays in it.

import type { WorkerOrder } from '../../platform/worker-order.js';

async function work({ module, memory, thread, run, abandon }: WorkerOrder): Promise<void> {
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      throw new Error(`A worker cannot call ${name}`);
    };
    (imports[from] ??= {})[name] = kind === 'memory' ? memory : refuse;
  }
  const { exports } = await WebAssembly.instantiate(module, imports);
  const table = Object.values(exports).find((each) => each instanceof WebAssembly.Table)!;
  try {
    table.get(run)(thread);
  } catch (error) {
    table.get(abandon)(thread);
    throw error;
  }
}

// Unlike a rejection, an error that is thrown reaches the parent.
const report = (error: unknown) =>
  setTimeout(() => {
    throw error;
  });

self.onmessage = ({ data }: MessageEvent<WorkerOrder>) =>
  work(data).then(() => self.close(), report);
