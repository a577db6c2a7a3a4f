// The little that the main package knows of the GPU. `tensorloom/webgpu` supplies the rest.

import { checked, core } from './module.js';
import type { NativePendingRun } from './native.js';
import { Reply } from './wire.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';

/** Where a tensor's elements live. */
export type Device = 'cpu' | 'webgpu';

/** An eager tensor, as far as the GPU needs to know it. */
interface Tensor {
  readonly device: Device;
  readonly handle: number;
}

/** What the GPU holds for the runtime. */
export interface GpuMemoryInfo {
  /** Buffers in use, the GPU's copies of CPU tensors included. */
  numBuffers: number;
  /** The size of those buffers. */
  numBytes: number;
  /** The size of free buffers that are kept for reuse. */
  pooledBytes: number;
}

/** The step counts of the optimizers that a run uses. */
export interface StepCounts {
  read(): bigint[];
  takeBack(steps: bigint[]): void;
}

/** An optimizer's step or a graph's run. Once it has met a failure, it updates no variable. */
export interface GpuRun {
  /** Has it depend on these from the start. */
  include(inputs: readonly Tensor[]): void;
  /** Calls `fn`, which does all or some of the run. */
  during<T>(fn: () => T): T;
  end(): void;
}

export interface GpuBackend {
  beginRun(steps: StepCounts | undefined): GpuRun;
  /** Absent once it is lost or disabled. */
  readonly device: object | undefined;
  /** Takes the bytes as they are when it is called. */
  read(memory: number, offset: number, size: number): Promise<Uint8Array<ArrayBuffer>>;
  /** Waits until all commands are submitted. Rejects if an index was bad or an update left out. */
  verify(): Promise<void>;
  memory(): GpuMemoryInfo;
}

let backend: GpuBackend | undefined;

export function installGpu(installed: GpuBackend): void {
  backend = installed;
}

export function gpuIfEnabled(): GpuBackend | undefined {
  return backend;
}

/** Throws unless `device` names one that can be used now. */
export function requireDevice(device: unknown): asserts device is Device {
  if (device === 'cpu' || (device === 'webgpu' && backend)) return;
  if (device !== 'webgpu') {
    throw invalidArgument(`Unknown device ${describeValue(device)}; expected 'cpu' or 'webgpu'`);
  }
  throw new OpError(
    'UNAVAILABLE',
    "The device 'webgpu' has not been enabled: `await enableWebGPU()`, from 'tensorloom/webgpu'",
  );
}

export function isOnGpu(handle: number): boolean {
  return backend !== undefined && Boolean(checked(core()._tl_is_on_gpu(handle)));
}

export function readFromGpu(tensor: Tensor): Promise<Uint8Array<ArrayBuffer>> {
  const reply = new Reply(core()._tl_locate_on_gpu(tensor.handle));
  return backend!.read(reply.number(), reply.number(), reply.number());
}

/** Starts to read back what a run has stopped for. Returns nothing if it stopped for no such thing. */
export function readMissing(run: NativePendingRun): Promise<unknown> | undefined {
  if (!backend) return undefined;
  const reply = new Reply(run.missing());
  const missing = reply.list(() => ({ memory: reply.number(), size: reply.number() }));
  if (missing.length === 0) return undefined;
  const reads = missing.map(({ memory, size }) => backend!.read(memory, 0, size));
  return Promise.all(reads).then((contents) =>
    contents.forEach((bytes, index) => {
      const address = checked(run.addHostCopy(index)) >>> 0;
      core().HEAPU8.set(bytes, address);
    }),
  );
}
