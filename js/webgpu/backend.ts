// The device that the core sees: blocks of memory and dispatches, by number.

import { core } from '../wasm/module.js';
import type { GpuHost } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import { OpError } from '../base/errors.js';
import type { GpuBackend, GpuMemoryInfo, GpuRun, StepCounts } from '../wasm/gpu-link.js';
import type { PooledBuffer } from './buffer-pool.js';
import { Ledger, type Provenance } from './provenance.js';
import { Queue } from './queue.js';
import { RunGuard } from './run-guard.js';
import { ShaderTable } from './shader-table.js';

interface Memory extends Provenance {
  /** Absent once the device is lost. */
  pooled: PooledBuffer | undefined;
}

function refuse(reason: string): 0 {
  request().text(reason);
  return 0;
}

function toOpError(cause: unknown): OpError {
  const { message, constructor } = cause as Error;
  if (constructor.name === 'GPUOutOfMemoryError') {
    return new OpError('RESOURCE_EXHAUSTED', `The GPU is out of memory: ${message}`, { cause });
  }
  return new OpError('UNAVAILABLE', `WebGPU failed: ${message}`, { cause });
}

export class Backend implements GpuHost, GpuBackend {
  #queue!: Queue;
  #ledger!: Ledger;
  // Set while there is no device.
  #loss: OpError | undefined;
  // Why an update of a variable was left out, for the next read to say.
  #skipped: OpError | undefined;
  // Reads are judged in the order in which they were made.
  #latestRead: Promise<unknown> = Promise.resolve();
  readonly #memories: (Memory | undefined)[] = [undefined];
  readonly #freeNumbers: number[] = [];
  readonly #shaders = new ShaderTable();
  #running: RunGuard | undefined;
  // Runs that are over, but may yet turn out to have failed.
  #unsettled: RunGuard[] = [];
  #numBuffers = 0;
  #numBytes = 0;

  /** The device in use, unless it has been lost. */
  get device(): GPUDevice | undefined {
    return this.#loss ? undefined : this.#queue?.device;
  }

  attach(device: GPUDevice): void {
    this.#shaders.adaptTo(device);
    const ledger = (this.#ledger = new Ledger());
    this.#queue = new Queue(device, (batch, cause) => {
      // One invalid command voids its whole batch, and later ones may have used its results.
      ledger.condemn(toOpError(cause), (each) => each.batch >= batch);
      core()._tl_reset_gpu();
    });
    this.#loss = this.#skipped = undefined;
    this.#unsettled = [];
    void device.lost.then(({ message }) => {
      if (this.device === device) this.detach(`The GPU device was lost: ${message}`);
    });
    core()._tl_reset_gpu();
  }

  /** Ends the use of the device. What was on it can no longer be read. */
  detach(reason: string): void {
    const loss = (this.#loss = new OpError('UNAVAILABLE', reason));
    this.#queue.submit();
    this.#queue.trim();
    this.#ledger.condemn(loss, () => true);
    for (const memory of this.#memories) {
      memory?.pooled?.buffer.destroy();
      if (memory) memory.pooled = undefined;
    }
    this.#numBuffers = this.#numBytes = 0;
  }

  allocate(size: number, contents: number): number {
    const queue = this.#queue;
    if (size > queue.maxTensorBytes) {
      return refuse(
        `A tensor of ${size} bytes is above the GPU's maxStorageBufferBindingSize of ` +
          `${queue.maxTensorBytes}`,
      );
    }
    // The core pads its blocks.
    const bytes = contents
      ? core().HEAPU8.subarray(contents, contents + Math.ceil(size / 4) * 4)
      : undefined;
    const pooled = this.#loss ? undefined : queue.allocate(size, bytes);
    const memory = { ...this.#ledger.combine([], queue.batch), error: this.#loss, pooled };
    this.#ledger.live.add(memory);
    this.#count(pooled, 1);
    const number = this.#freeNumbers.pop() ?? this.#memories.length;
    this.#memories[number] = memory;
    return number;
  }

  release(number: number): void {
    const memory = this.#memories[number]!;
    this.#memories[number] = undefined;
    this.#freeNumbers.push(number);
    this.#ledger.live.delete(memory);
    this.#count(memory.pooled, -1);
    if (!memory.pooled) return;
    if (memory.error) this.#queue.destroy(memory.pooled.buffer);
    else this.#queue.pool.give(memory.pooled);
  }

  /** A shader's number, or -1 if there is none. For a query, 0 means yes. */
  findShader(key: number, length: number): number {
    return this.#shaders.find(core().HEAPU8.slice(key, key + length));
  }

  dispatch(
    shaderNumber: number,
    count: number,
    memoryList: number,
    parameters: number,
    numParameters: number,
    fault: number,
    faultLength: number,
  ): void {
    const shader = this.#shaders.get(shaderNumber);
    const memories = shader.writes.map(
      (_, i) => this.#memories[core().HEAPU32[memoryList / 4 + i]]!,
    );
    const run = this.#running;
    const sources = run && shader.isGuarded ? [...memories, run.provenance] : memories;
    const result = this.#ledger.combine(sources, this.#queue.batch);
    if (run && shader.isGuarded) {
      run.include(result);
      run.noteUpdate();
    }
    // Not before now, since a call into the core may replace them.
    const { HEAPU8, HEAPU32 } = core();
    if (shader.isGuarded && result.error) this.#skipped ??= result.error;
    if (!shader.isGuarded || !result.error) {
      const serial =
        faultLength > 0 && !result.error
          ? this.#ledger.addCheck(result, HEAPU8.slice(fault, fault + faultLength))
          : 0;
      run?.include(result);
      memories.forEach((memory, i) => {
        // A guarded update takes nothing from a bad index, so its targets stay as good as they were.
        if (shader.writes[i])
          Object.assign(memory, shader.isGuarded ? { batch: result.batch } : result);
      });
      if (!result.error) {
        this.#queue.dispatch(
          shader,
          memories.map(({ pooled }) => pooled!),
          [count, serial, result.firstCheck, result.lastCheck],
          HEAPU32.subarray(parameters / 4, parameters / 4 + numParameters),
        );
      }
    }
  }

  beginRun(steps: StepCounts): GpuRun {
    const guard = new RunGuard(this.#ledger, steps);
    return {
      include: (inputs) => {
        for (const input of inputs) {
          if (input.device !== 'webgpu') continue;
          guard.include(
            this.#memories[new Reply(core()._tl_locate_on_gpu(input.handle)).number()]!,
          );
        }
      },
      during: (fn) => {
        const outer = this.#running;
        guard.resume();
        this.#running = guard;
        try {
          return fn();
        } finally {
          this.#running = outer;
          guard.pause();
        }
      },
      end: () => void (guard.settle() || this.#unsettled.push(guard)),
    };
  }

  async read(number: number, offset: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    // The tensor may be disposed, or its variable updated, before the read is over.
    const snapshot = { ...this.#memories[number]! };
    const { live } = this.#ledger;
    live.add(snapshot);
    try {
      const source = snapshot.error ? undefined : snapshot.pooled!.buffer;
      const bytes = await this.#readAndJudge(source, offset, size);
      if (snapshot.error) throw snapshot.error;
      return bytes;
    } catch (error) {
      throw snapshot.error ?? error;
    } finally {
      live.delete(snapshot);
    }
  }

  async verify(): Promise<void> {
    if (this.#loss || !(this.#ledger.hasUnverifiedChecks || this.#skipped)) return;
    await this.#readAndJudge(undefined, 0, 0);
  }

  memory(): GpuMemoryInfo {
    return {
      numBuffers: this.#numBuffers,
      numBytes: this.#numBytes,
      pooledBytes: this.#queue.pooledBytes,
    };
  }

  #count(pooled: PooledBuffer | undefined, change: number): void {
    if (!pooled) return;
    this.#numBuffers += change;
    this.#numBytes += change * pooled.size;
  }

  async #readAndJudge(source: GPUBuffer | undefined, offset: number, size: number) {
    if (this.#loss) throw this.#loss;
    const ledger = this.#ledger;
    const judge = ledger.collect();
    const skipped = this.#skipped;
    this.#skipped = undefined;
    const reading = this.#queue.read(source, offset, size, judge !== undefined);
    const judged = Promise.allSettled([reading, this.#latestRead]).then(([outcome]) => {
      if (outcome.status === 'rejected') {
        const error = this.#loss ?? toOpError(outcome.reason);
        // The record was not seen, so nothing that depends on a check is known to be good.
        if (judge) ledger.condemnUnverified(error);
        throw error;
      }
      try {
        judge?.(outcome.value.fault!);
      } catch (fault) {
        // It may have condemned prepared weights, which plans would otherwise use for ever.
        core()._tl_reset_gpu();
        throw fault;
      } finally {
        this.#unsettled = this.#unsettled.filter((run) => !run.settle());
      }
      if (skipped) throw skipped;
      return outcome.value.bytes;
    });
    this.#latestRead = judged.then(
      () => undefined,
      () => undefined,
    );
    return judged;
  }
}
