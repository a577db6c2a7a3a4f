// Collects commands for one GPUDevice, submits them in batches, and reads results back. A batch waits
// until its pipelines have compiled and its buffers are known to exist, so that nothing blocks, and
// so that a failure can be cut out of it.

import { BufferPool, type PooledBuffer } from './buffer-pool.js';
import {
  Encoder,
  isDispatch,
  MAX_BATCH_LENGTH,
  type Command,
  type Copy,
  type Dispatch,
} from './encoder.js';
import { capturingErrors, type Failure, type Fallible, type Watcher } from './error-scopes.js';
import { MAP_MODE_READ, Usage } from './flags.js';
import { FAULT_RECORD_BYTES, type Shader } from './shaders/shader.js';
import { writeBuffer } from './write-buffer.js';

// Code that never awaits has its commands submitted once there are so many.
const LONG_BATCH = 256;

export interface ReadBack {
  bytes: Uint8Array<ArrayBuffer>;
  /** The fault record, if it was asked for. It is cleared once it has been copied. */
  fault?: Uint32Array;
}

/** The commands from a position on are not to be trusted. */
export interface Breakdown {
  failure: Failure;
  from: number;
  /** If not, none of them ran. If so, those of later batches did, on what the failed one left. */
  wasSubmitted: boolean;
  /** Whether an update of a variable was among those that had not been submitted. */
  droppedUpdate: boolean;
}

export interface QueueListener {
  onBreakdown(breakdown: Breakdown): void;
  /** Any failure of a command before that position has been reported. */
  onSettled(position: number): void;
}

class Batch {
  readonly commands: Command[] = [];
  /** To destroy once it has been submitted. */
  readonly doomed: GPUBuffer[] = [];
  markSubmitted!: () => void;
  readonly submitted = new Promise<void>((resolve) => (this.markSubmitted = resolve));
  /** Once it has been submitted: its error, after those of all earlier batches have been reported. */
  outcome?: Promise<Failure | undefined>;

  constructor(readonly start: number) {}
}

export class Queue {
  /** How many commands there have been, which is the position of the next. */
  position = 0;
  readonly maxTensorBytes: number;
  readonly pool: BufferPool;

  readonly #staging: BufferPool;
  readonly #encoder: Encoder;
  readonly #beingMade = new Set<Fallible>();
  #batch: Batch | undefined;
  #settled: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(
    readonly device: GPUDevice,
    private readonly listener: QueueListener,
  ) {
    const { limits } = device;
    const largest = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 32 - 1);
    this.maxTensorBytes = largest - (largest % 16);
    const poolOf = (usage: number) =>
      new BufferPool(device, usage | Usage.COPY_DST, this.maxTensorBytes, this.#watch, (buffer) =>
        this.destroy(buffer),
      );
    this.pool = poolOf(Usage.STORAGE | Usage.COPY_SRC);
    this.#staging = poolOf(Usage.MAP_READ);
    this.#encoder = new Encoder(device, this.#watch);
  }

  get pooledBytes(): number {
    return this.pool.bytes + this.#staging.bytes;
  }

  /** Present while there are commands to submit. */
  get submitted(): Promise<void> | undefined {
    return this.#batch?.submitted;
  }

  /** A buffer of at least `size` bytes that starts with `contents`, a whole number of words. */
  upload(size: number, contents: Uint8Array<ArrayBuffer>): PooledBuffer {
    // An upload overtakes the commands that have not been submitted.
    const pooled = this.pool.takeUnusedSince(size, this.#batch?.start ?? this.position);
    const write = () => writeBuffer(this.device.queue, pooled.buffer, contents);
    // Only a buffer that could not be made refuses it, and that is reported by itself.
    if (pooled.outcome) void capturingErrors(this.device, write);
    else write();
    return pooled;
  }

  destroy(buffer: GPUBuffer): void {
    if (this.#batch) this.#batch.doomed.push(buffer);
    else buffer.destroy();
  }

  /** `words` starts with the count of the command's items. */
  prepare(shader: Shader, buffers: PooledBuffer[], words: Uint32Array): Dispatch {
    const workgroups = Math.ceil(words[0] / shader.itemsPerWorkgroup);
    return { pipeline: this.#encoder.pipelines.of(shader), buffers, words, workgroups };
  }

  dispatch(dispatch: Dispatch): void {
    for (const buffer of dispatch.buffers) buffer.lastUse = this.position;
    this.#add(dispatch);
  }

  /** Call it between runs, so that a loop that never awaits keeps the GPU busy and memory flat. */
  submitIfLong(): void {
    if (this.#batch && this.#batch.commands.length >= LONG_BATCH) this.#submit();
  }

  /**
   * Reads some bytes of a buffer, and the fault record if `withFault`, as they are after all
   * commands so far. Rejects if they could not be copied.
   */
  async read(
    source: PooledBuffer | undefined,
    offset: number,
    size: number,
    withFault: boolean,
  ): Promise<ReadBack> {
    const [bytes, fault, outcome] = await Promise.allSettled([
      source && size > 0 ? this.#copyOut(source, offset, size) : undefined,
      withFault ? this.#copyOut(undefined, 0, FAULT_RECORD_BYTES) : undefined,
      // Even with nothing to copy, a read comes after every failure before it.
      this.#outcomeOf(this.#add(undefined)),
    ]);
    if (outcome.status === 'rejected') throw outcome.reason;
    if (bytes.status === 'rejected') throw bytes.reason;
    if (fault.status === 'rejected') throw fault.reason;
    return {
      bytes: bytes.value ?? new Uint8Array(),
      fault: fault.value && new Uint32Array(fault.value.buffer),
    };
  }

  /** Leaves out the dispatches that have not been submitted, and frees all that it holds. */
  close(): void {
    this.#isClosed = true;
    this.#dropFrom(0);
    this.#submit();
    this.#trim();
    this.#encoder.destroy();
  }

  readonly #watch: Watcher = (made, outcome) => {
    this.#beingMade.add(made);
    made.outcome = outcome.then((failure) => {
      made.outcome = undefined;
      this.#beingMade.delete(made);
      if (failure) this.#cutOut(made, (made.failure = failure));
      this.#submitIfReady();
    });
  };

  #add(command: Command): Batch {
    const batch = (this.#batch ??= new Batch(this.position));
    ++this.position;
    const length = batch.commands.push(command);
    if (length === 1) queueMicrotask(() => this.#submitIfReady());
    if (length === MAX_BATCH_LENGTH) this.#submit();
    return batch;
  }

  #submitIfReady(): void {
    if (this.#beingMade.size === 0) this.#submit();
  }

  #submit(): void {
    const batch = this.#batch;
    if (!batch) return;
    this.#batch = undefined;
    const { commands, start } = batch;
    const end = start + commands.length;
    const outcome = commands.some(Boolean) ? this.#encoder.submit(commands) : undefined;
    for (const buffer of batch.doomed) buffer.destroy();
    this.#settled = batch.outcome = this.#settled.then(async () => {
      const failure = await outcome;
      if (failure) this.#breakDown(failure, start, true);
      this.listener.onSettled(end);
      return failure;
    });
    batch.markSubmitted();
  }

  async #outcomeOf(batch: Batch): Promise<void> {
    await batch.submitted;
    const failure = await batch.outcome;
    if (failure) throw failure;
  }

  /** What follows the first dispatch that needs `made` may depend on it. */
  #cutOut(made: Fallible, failure: Failure): void {
    const needs = (command: Command) =>
      isDispatch(command) && [command.pipeline, ...command.buffers].some((each) => each === made);
    const first = this.#batch?.commands.findIndex(needs) ?? -1;
    this.#breakDown(failure, first < 0 ? this.position : this.#batch!.start + first, false);
  }

  #breakDown(failure: Failure, from: number, wasSubmitted: boolean): void {
    if (this.#isClosed) return;
    const droppedUpdate = this.#dropFrom(from);
    this.#trim();
    this.listener.onBreakdown({ failure, from, wasSubmitted, droppedUpdate });
  }

  /** Returns whether any of the dispatches would have updated a variable. */
  #dropFrom(position: number): boolean {
    const { commands = [], start = 0 } = this.#batch ?? {};
    let droppedUpdate = false;
    for (let i = Math.max(position - start, 0); i < commands.length; i++) {
      const command = commands[i];
      if (!isDispatch(command)) continue;
      droppedUpdate ||= command.pipeline.shader.isGuarded;
      commands[i] = undefined;
    }
    return droppedUpdate;
  }

  #trim(): void {
    this.pool.clear();
    this.#staging.clear();
    this.#encoder.pipelines.clear();
  }

  async #copyOut(source: PooledBuffer | undefined, offset: number, size: number) {
    const skipped = offset % 4;
    const length = Math.ceil((skipped + size) / 4) * 4;
    const staging = this.#staging.take(length);
    const copy: Copy = { source, start: offset - skipped, length, staging };
    if (source) source.lastUse = this.position;
    try {
      const batch = this.#add(copy);
      await batch.submitted;
      // Mapping a buffer that could not be made would raise an error outside our scopes.
      await staging.outcome;
      const failure = source?.failure ?? staging.failure;
      if (failure) throw failure;
      const { buffer } = staging;
      await buffer.mapAsync(MAP_MODE_READ, 0, length);
      const bytes = new Uint8Array(buffer.getMappedRange(0, length), skipped, size).slice();
      buffer.unmap();
      await this.#outcomeOf(batch);
      return bytes;
    } finally {
      if (this.#isClosed) staging.buffer.destroy();
      else this.#staging.give(staging);
    }
  }
}
