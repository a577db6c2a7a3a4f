// One `runAsync` with `device: 'auto'`: it goes where it should be faster, and ends on the CPU.

import '../base/disposable.js';

import { hasCode } from '../base/errors.js';
import { dispose, keep } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import type { Tensor } from '../values/tensor.js';
import { tensorFromBytes } from '../values/tensor-encode.js';
import { Reply, request } from '../values/wire.js';
import { gpuIfEnabled, readFromGpu, type Device } from '../wasm/gpu-link.js';
import { checked } from '../wasm/module.js';
import type { NativePendingRun, NativePreparedRun } from '../wasm/native.js';
import type { RunRecord } from './placement.js';

export interface Choice {
  readonly device: Device;
  readonly reason: string;
}

/** `tensorloom/webgpu` supplies one for each device. */
export interface DeviceAdviser {
  /** It chooses the GPU only for a run that changes no state, and so can be begun again. */
  choose(run: NativePreparedRun, feeds: readonly Tensor[]): Choice;
  /** Makes that the choice from now on, for feeds of these shapes. */
  overrule(run: NativePreparedRun, feeds: readonly Tensor[], choice: Choice): void;
}

let installed: DeviceAdviser | undefined;

export function installAdviser(adviser: DeviceAdviser): void {
  installed = adviser;
}

export const WHY_RUN_USES_CPU = 'Only runAsync() can wait for the GPU';

export class AutoRun {
  /** Held while the run is on the GPU, since the caller may dispose or change its own. */
  feeds: Tensor[] = [];
  readonly #adviser = gpuIfEnabled()?.device && installed;
  #choice: Choice | undefined;
  #isOnGpu = false;
  #prepared!: NativePreparedRun;

  start(prepared: NativePreparedRun, feeds: readonly Tensor[]): NativePendingRun {
    this.#prepared = prepared;
    const { device } = (this.#choice ??= this.#adviser?.choose(prepared, feeds) ?? {
      device: 'cpu',
      reason: installed ? 'WebGPU was disabled, or its device was lost' : 'WebGPU is not enabled',
    });
    if (device === 'webgpu') this.feeds = feeds.map((feed) => keep(feed.to(feed.device)));
    this.#isOnGpu = device === 'webgpu';
    request().tensors(feeds);
    return checked(prepared.start(this.#isOnGpu));
  }

  /** Takes the results of a finished run, and brings them to the CPU with one wait. */
  async finish(pending: NativePendingRun): Promise<[results: Tensor[], record: RunRecord]> {
    // No `tidy` that the run was started in may have them.
    const results = keep(new Reply(pending.takeResults()).tensors());
    const onGpu = results.filter(({ device }) => device !== 'cpu');
    const { reason } = this.#choice!;
    try {
      const contents = await Promise.all(onGpu.map(readFromGpu));
      // Any read would have found a bad index.
      if (this.#isOnGpu && onGpu.length === 0) await gpuIfEnabled()!.verify();
      onGpu.forEach((result, i) => {
        results[results.indexOf(result)] = withDefaultGraph(null, () =>
          tensorFromBytes(contents[i], result.dtype, result.shape),
        );
      });
      const resultBytes = contents.reduce((sum, { length }) => sum + length, 0);
      return [results, { prepared: this.#prepared, reason, resultBytes }];
    } catch (error) {
      dispose(results);
      throw error;
    } finally {
      dispose(onGpu);
    }
  }

  /** Whether the error was the GPU's own. If so, the next `start` is on the CPU. */
  leavesGpuAfter(error: unknown): boolean {
    if (!this.#isOnGpu || !hasCode(error, 'UNAVAILABLE', 'RESOURCE_EXHAUSTED', 'UNIMPLEMENTED')) {
      return false;
    }
    this.#choice = { device: 'cpu', reason: `It failed on the GPU. ${error.message}` };
    this.#adviser!.overrule(this.#prepared, this.feeds, this.#choice);
    return true;
  }

  [Symbol.dispose](): void {
    dispose(this.feeds);
  }
}
