// Makes a running core out of any of the builds. scripts/build/variants.mjs writes their sections.

import type { Build } from '../platform/builds.js';
import createCore from '../generated/core.js';
import type { Core } from './native.js';

const MAX_PAGES = 2 ** 16;

export interface Instance {
  core: Core;
  build: Build;
  /** Only in a build with threads. */
  memory?: WebAssembly.Memory;
}

function sectionOf(module: WebAssembly.Module, name: string): ArrayBuffer {
  const [section] = WebAssembly.Module.customSections(module, `tensorloom.${name}`);
  if (!section) throw new Error('it is not one of the builds of this version');
  return section;
}

async function createSharedMemory(module: WebAssembly.Module, pages: number) {
  const memory = new WebAssembly.Memory({ initial: pages, maximum: MAX_PAGES, shared: true });
  await WebAssembly.instantiate(sectionOf(module, 'data'), { shared: { memory } });
  return memory;
}

export async function instantiate(module: WebAssembly.Module): Promise<Instance> {
  const { build, sharedPages } = JSON.parse(
    new TextDecoder().decode(new Uint8Array(sectionOf(module, 'build'))),
  ) as { build: Build; sharedPages?: number };
  const memory = sharedPages ? await createSharedMemory(module, sharedPages) : undefined;
  const core = await new Promise<Core>((resolve, reject) => {
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ) => {
      WebAssembly.instantiate(module, memory ? { ...imports, shared: { memory } } : imports)
        .then((instance) => receive(instance, module))
        .catch(reject);
    };
    createCore<Core>({ instantiateWasm }).then(resolve, reject);
  });
  return { core, build, memory };
}
