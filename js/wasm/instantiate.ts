// Makes a running core out of any of the builds. scripts/build/variants.mjs writes their sections.

import type { Build } from '../platform/builds.js';
import createCore from '../generated/core.js';
import type { Edition } from './editions/edition.js';
import type { Core } from './native.js';
import type { Workers } from './threads/pool.js';

const MAX_PAGES = 2 ** 16;

export interface Instance {
  core: Core;
  exports: WebAssembly.Exports;
  build: Build;
  edition: Edition['name'];
  /** Only in a build with threads. */
  memory?: WebAssembly.Memory;
  workers?: Workers;
}

function sectionOf(module: WebAssembly.Module, name: string): ArrayBuffer {
  const [section] = WebAssembly.Module.customSections(module, `tensorloom.${name}`);
  if (!section) throw new Error('it is not one of the builds of this version');
  return section;
}

interface Layout {
  build: Build;
  /** Only in a build with threads, as is the address of its memory's first contents. */
  sharedPages?: number;
  imageAddress?: number;
}

function createSharedMemory(module: WebAssembly.Module, initial: number, imageAddress?: number) {
  const memory = new WebAssembly.Memory({ initial, maximum: MAX_PAGES, shared: true });
  new Uint8Array(memory.buffer).set(new Uint8Array(sectionOf(module, 'image')), imageAddress);
  return memory;
}

export async function instantiate(module: WebAssembly.Module): Promise<Instance> {
  const { build, sharedPages, imageAddress } = JSON.parse(
    new TextDecoder().decode(new Uint8Array(sectionOf(module, 'build'))),
  ) as Layout;
  const memory = sharedPages ? createSharedMemory(module, sharedPages, imageAddress) : undefined;
  const edition = new TextDecoder().decode(new Uint8Array(sectionOf(module, 'edition')));
  let exports!: WebAssembly.Exports;
  const core = await new Promise<Core>((resolve, reject) => {
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ) => {
      WebAssembly.instantiate(module, { ...imports, shared: { memory: memory! } })
        .then((instance) => {
          ({ exports } = instance);
          receive(instance, module);
        })
        .catch(reject);
    };
    createCore<Core>({ instantiateWasm }).then(resolve, reject);
  });
  return { core, exports, build, edition: edition as Edition['name'], memory };
}
