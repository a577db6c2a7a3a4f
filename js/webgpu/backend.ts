// The device that the core sees: blocks of memory, dispatches and recordings, by number.

import { core } from '../wasm/module.js';
import type { GpuHost } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import { invalidArgument, OpError } from '../base/errors.js';
import { readFaultDescription } from '../generated/gpu-commands.js';
import type { GpuBackend, GpuMemoryInfo, GpuRun, StepCounts } from '../wasm/gpu-link.js';
import type { PooledBuffer } from './buffer-pool.js';
import { NumberedSet } from './numbered-set.js';
import { Ledger, type Provenance } from './provenance.js';
import { Queue, type Breakdown } from './queue.js';
import { Reader, toOpError } from './reader.js';
import { Recording } from './recording.js';
import { Runs } from './runs.js';
import { ShaderTable } from './shader-table.js';
import { CommandReader, HEADER_WORDS } from './shaders/command-reader.js';

interface Memory extends Provenance {
  /** Absent once the device is lost. */
  pooled: PooledBuffer | undefined;
  readonly isUpload: boolean;
}

// The position of what no command wrote.
const NEVER = -1;

function refuse(reason: string): 0 {
  request().text(reason);
  return 0;
}

/** A view, which the next call into the core may invalidate. */
const wordsAt = (address: number, length: number) =>
  core().HEAPU32.subarray(address / 4, address / 4 + length);

export class Backend implements GpuHost, GpuBackend {
  // These four belong to the latest device.
  #queue!: Queue;
  #ledger!: Ledger;
  #runs!: Runs;
  #reader!: Reader;
  readonly #memories = new NumberedSet<Memory>();
  readonly #recordings = new NumberedSet<Recording>();
  readonly #shaders = new ShaderTable();
  #recording: Recording | undefined;
  #numBuffers = 0;
  #numBytes = 0;

  /** The device in use, unless it has been lost. */
  get device(): GPUDevice | undefined {
    return this.#reader?.loss ? undefined : this.#queue?.device;
  }

  attach(device: GPUDevice): void {
    this.#shaders.adaptTo(device);
    this.#ledger = new Ledger();
    const runs = (this.#runs = new Runs(this.#ledger));
    this.#queue = new Queue(device, {
      onBreakdown: (breakdown) => this.#breakDown(breakdown),
      onSettled: (position) => runs.settle(position),
    });
    this.#reader = new Reader(this.#queue, this.#ledger, runs);
    void device.lost.then(({ message }) => {
      if (this.device === device) this.detach(`The GPU device was lost: ${message}`);
    });
    core()._tl_reset_gpu();
  }

  /** Ends the use of the device. What was on it can no longer be read. */
  detach(reason: string): void {
    const loss = (this.#reader.loss = new OpError('UNAVAILABLE', reason));
    this.#queue.close();
    this.#ledger.condemn(loss, () => true);
    for (const memory of this.#memories) {
      memory.pooled?.buffer.destroy();
      memory.pooled = undefined;
    }
    this.#numBuffers = this.#numBytes = 0;
    core()._tl_reset_gpu();
  }

  allocate(size: number, contents: number): number {
    const { maxTensorBytes } = this.#queue;
    if (size > maxTensorBytes) {
      return refuse(
        `A tensor of ${size} bytes is above the GPU's maxStorageBufferBindingSize of ` +
          `${maxTensorBytes}`,
      );
    }
    const error = this.#reader.loss;
    const pooled = error ? undefined : this.#takeBuffer(size, contents);
    const isUpload = contents !== 0;
    const memory = Object.assign(this.#ledger.combine([], NEVER), { error, pooled, isUpload });
    this.#ledger.live.add(memory);
    this.#count(pooled, 1);
    return this.#memories.add(memory);
  }

  release(number: number): void {
    const memory = this.#memories.remove(number);
    this.#ledger.live.delete(memory);
    this.#count(memory.pooled, -1);
    if (memory.pooled) this.#queue.pool.give(memory.pooled);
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
    const queue = this.#queue;
    const run = this.#runs.current;
    if (!run) queue.submitIfLong();
    const shader = this.#shaders.get(shaderNumber);
    const memories = this.#memoriesAt(memoryList, shader.writes.length);
    const sources = run && shader.isGuarded ? [...memories, run.provenance] : memories;
    const result = this.#ledger.combine(sources, queue.position);
    const serial = faultLength > 0 && !result.error ? this.#check(result, fault, faultLength) : 0;
    run?.include(result);
    if (shader.isGuarded) run?.noteUpdate(queue.position);
    if (shader.isGuarded && result.error) return this.#reader.report(result.error, queue.position);
    memories.forEach((memory, i) => {
      if (!shader.writes[i]) return;
      // A guarded update takes nothing from a bad index, so its targets stay as good as they were.
      if (shader.isGuarded) memory.updated = queue.position;
      else Object.assign(memory, result);
    });
    if (result.error) return;

    const words = new Uint32Array(HEADER_WORDS + numParameters);
    words.set([count, serial, result.firstCheck, result.lastCheck]);
    words.set(wordsAt(parameters, numParameters), HEADER_WORDS);
    const buffers = memories.map(({ pooled }) => pooled!);
    const dispatch = queue.prepare(shader, buffers, words);
    queue.dispatch(dispatch);
    this.#recording?.add(dispatch, memories);
  }

  newRecording(): number {
    return this.#recordings.add(new Recording());
  }

  /** Adds the dispatches that follow to a recording, or with 0 to none. */
  record(number: number): void {
    this.#recording = number === 0 ? undefined : this.#recordings.get(number);
  }

  /** The list has the inputs and then the outputs. False if it cannot be replayed. */
  finishRecording(number: number, list: number, numInputs: number, numOutputs: number): boolean {
    const memories = this.#memoriesAt(list, numInputs + numOutputs);
    if (this.#reader.loss || memories.some(({ error }) => error)) return false;
    return this.#recordings
      .get(number)
      .finish(memories.slice(0, numInputs), memories.slice(numInputs));
  }

  replay(number: number, list: number, numInputs: number, numOutputs: number): void {
    const queue = this.#queue;
    const memories = this.#memoriesAt(list, numInputs + numOutputs);
    const result = this.#ledger.combine(memories, queue.position);
    if (!result.error) {
      const buffers = memories.map(({ pooled }) => pooled!);
      this.#recordings.get(number).replay(queue, buffers);
      result.written = queue.position - 1;
    }
    for (const output of memories.slice(numInputs)) Object.assign(output, result);
    this.#runs.current?.include(result);
  }

  deleteRecording(number: number): void {
    this.#recordings.remove(number);
  }

  beginRun(steps: StepCounts | undefined): GpuRun {
    if (!this.#runs.current) this.#queue.submitIfLong();
    return this.#runs.begin(steps, (handle) =>
      this.#memories.get(new Reply(core()._tl_locate_on_gpu(handle)).number()),
    );
  }

  async read(number: number, offset: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    // The tensor may be disposed, or its variable updated, before the read is over.
    const snapshot = { ...this.#memories.get(number) };
    const { live } = this.#ledger;
    live.add(snapshot);
    try {
      const source = snapshot.error ? undefined : snapshot.pooled;
      const bytes = await this.#reader.read(source, offset, size);
      if (snapshot.error) throw snapshot.error;
      return bytes;
    } catch (error) {
      throw snapshot.error ?? error;
    } finally {
      live.delete(snapshot);
    }
  }

  async verify(): Promise<void> {
    const reader = this.#reader;
    // With doubts already, the fault record is copied in the same batch.
    if (!reader.hasDoubts) await this.#queue.submitted;
    if (reader.hasDoubts) await reader.read(undefined, 0, 0);
  }

  memory(): GpuMemoryInfo {
    return {
      numBuffers: this.#numBuffers,
      numBytes: this.#numBytes,
      pooledBytes: this.#queue.pooledBytes,
    };
  }

  #memoriesAt(address: number, length: number): Memory[] {
    const { HEAPU32 } = core();
    const memories = [];
    for (let i = 0; i < length; i++) memories.push(this.#memories.get(HEAPU32[address / 4 + i]));
    return memories;
  }

  #takeBuffer(size: number, contents: number): PooledBuffer {
    const queue = this.#queue;
    if (!contents) return this.#recording ? queue.pool.takeScratch(size) : queue.pool.take(size);
    // The core pads its blocks.
    return queue.upload(size, core().HEAPU8.subarray(contents, contents + Math.ceil(size / 4) * 4));
  }

  #count(pooled: PooledBuffer | undefined, change: number): void {
    if (!pooled) return;
    this.#numBuffers += change;
    this.#numBytes += change * pooled.size;
  }

  /** Makes `result` depend on a check of indices. Returns its serial number, if the GPU makes it. */
  #check(result: Provenance, fault: number, length: number): number {
    const bytes = core().HEAPU8.slice(fault, fault + length);
    const description = readFaultDescription(new CommandReader(bytes));
    if (!description.isCertain) return this.#ledger.addCheck(result, description);
    result.error = invalidArgument(description.complaint);
    this.#reader.report(result.error, this.#queue.position);
    // A plan must not keep this result as a prepared weight.
    core()._tl_reset_gpu();
    return 0;
  }

  #breakDown({ failure, from, wasSubmitted, droppedUpdate }: Breakdown): void {
    const error = toOpError(failure);
    // A variable whose update never ran is as it was.
    this.#ledger.condemn(
      error,
      ({ written, updated = NEVER, pooled }: Provenance & Partial<Memory>) =>
        written >= from || (wasSubmitted && updated >= from) || pooled?.failure !== undefined,
    );
    if (droppedUpdate) this.#reader.report(error, from);
    this.#runs.noteBreakdown(from);
    core()._tl_reset_gpu();
  }
}
