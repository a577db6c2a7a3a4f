/**
 * Runs ops and models on the GPU.
 * @module tensorloom/webgpu
 */

/// <reference types="@webgpu/types" />

import { findGpu } from '#platform';
import { core } from '../wasm/module.js';
import { OpError } from '../base/errors.js';
import { installGpu } from '../wasm/gpu-link.js';
import { offeredEdition, offerEdition } from '../wasm/editions/edition.js';
import { init, loadPart } from '../wasm/init.js';
import { installAdviser } from '../run/auto-run.js';
import { Adviser } from './auto/adviser.js';
import { Backend } from './backend.js';
import { OPTIONAL_FEATURES } from './shader-table.js';

/** Options for `enableWebGPU`. */
export interface WebGPUOptions {
  /** Where to ask for an adapter. By default `navigator.gpu`, or in Node the `webgpu` package. */
  gpu?: GPU;
  /** A device of your own to work on. */
  device?: GPUDevice;
}

const backend = new Backend();
let enabling: Promise<unknown> = Promise.resolve();
// What we asked for ourselves. In Node, a device dies with the GPU object that it came from.
let owned: { gpu: GPU; adapter: GPUAdapter; device: GPUDevice } | undefined;

function unavailable(reason: string, cause?: unknown): OpError {
  return new OpError('UNAVAILABLE', `WebGPU is not available: ${reason}. The CPU still works.`, {
    cause,
  });
}

async function requestDevice(given: GPU | undefined): Promise<GPUDevice> {
  try {
    const gpu = given ?? (await findGpu());
    const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
    if (!adapter) throw new Error('there is no adapter');
    // A device gets only the default limits unless it asks for more.
    const requiredLimits: Record<string, number> = {};
    for (const name in adapter.limits) {
      const value: unknown = adapter.limits[name as keyof GPUSupportedLimits];
      if (typeof value === 'number') requiredLimits[name] = value;
    }
    const requiredFeatures = Object.values(OPTIONAL_FEATURES).filter((name) =>
      adapter.features.has(name),
    );
    const device = await adapter.requestDevice({ requiredLimits, requiredFeatures });
    owned = { gpu, adapter, device };
    return device;
  } catch (cause) {
    throw unavailable((cause as Error).message, cause);
  }
}

/** Loads the runtime with its code for the GPU: the full one, if no entry point has been imported. */
async function initForGpu(): Promise<void> {
  if (!offeredEdition()) offerEdition((await import('../wasm/editions/full.js')).FULL);
  await init();
  await loadPart('gpu');
}

async function enable(options: WebGPUOptions): Promise<GPUDevice> {
  const current = backend.device;
  if (current && (options.device ?? current) === current) return current;
  disableWebGPU();
  const device = options.device ?? (await requestDevice(options.gpu));
  await initForGpu().catch((error: unknown) => {
    disableWebGPU();
    throw error;
  });
  core().host.gpu = backend;
  backend.attach(device);
  installGpu(backend);
  installAdviser(new Adviser(device, owned?.adapter));
  return device;
}

/**
 * Makes the device `'webgpu'` available, and returns its `GPUDevice`. Calling it again does nothing,
 * unless the device has been lost or another is given.
 *
 * @example
 * await enableWebGPU();
 * const rows = tl.gather(table.to('webgpu'), [0, 2]);
 * await rows.read();
 */
export function enableWebGPU(options: WebGPUOptions = {}): Promise<GPUDevice> {
  const enabled = enabling.then(() => enable(options));
  enabling = enabled.catch(() => undefined);
  return enabled;
}

/** Frees all that is on the GPU. Tensors that were there can no longer be read. */
export function disableWebGPU(): void {
  if (backend.device) backend.detach('WebGPU has been disabled; call enableWebGPU() again');
  owned?.device.destroy();
  owned = undefined;
}
