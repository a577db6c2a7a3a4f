// The whole script of a worker: it instantiates the module over the shared memory, and stays in it.

import type { WorkerOrder } from '../../platform/worker-order.js';

/** Returns whether the worker has retired. If not, an order with more code is on its way. */
async function work({
  module,
  extra,
  memory,
  thread,
  run,
  abandon,
}: WorkerOrder): Promise<boolean> {
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      throw new Error(`A worker cannot call ${name}`);
    };
    (imports[from] ??= {})[name] = kind === 'memory' ? memory : refuse;
  }
  const { exports } = await WebAssembly.instantiate(module, imports);
  if (extra) await WebAssembly.instantiate(extra, { primary: exports });
  const table = Object.values(exports).find((each) => each instanceof WebAssembly.Table)!;
  try {
    return table.get(run)(thread, !!extra);
  } catch (error) {
    table.get(abandon)(thread, !!extra);
    throw error;
  }
}

// Unlike a rejection, an error that is thrown reaches the parent.
const report = (error: unknown) =>
  setTimeout(() => {
    throw error;
  });

self.onmessage = ({ data }: MessageEvent<WorkerOrder>) =>
  work(data).then((hasRetired) => hasRetired && self.close(), report);
