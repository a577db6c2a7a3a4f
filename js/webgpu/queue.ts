// Records commands for one GPUDevice, submits them in batches, and reads results back.

import { BufferPool, type PooledBuffer } from './buffer-pool.js';
import { MAP_MODE_READ, Usage } from './flags.js';
import { Pipelines } from './pipelines.js';
import { HEADER_WORDS } from './shaders/command-reader.js';
import { FAULT_RECORD_BYTES, PARAMETER_WORDS, type Shader } from './shaders/shader.js';

// A batch is submitted when it is this long, when something is read, or when the task ends.
const MAX_BATCH_LENGTH = 256;
const ERROR_FILTERS: GPUErrorFilter[] = ['internal', 'validation', 'out-of-memory'];

export interface ReadBack {
  bytes: Uint8Array<ArrayBuffer>;
  /** The fault record, if it was asked for. It is cleared once it has been copied. */
  fault?: Uint32Array;
}

export class Queue {
  /** The number of the batch that is being recorded, or will be next. */
  batch = 0;
  readonly maxTensorBytes: number;
  readonly pool: BufferPool;
  /** Resolves when the errors of every submitted batch have been passed to `onError`. */
  settled: Promise<unknown> = Promise.resolve();

  readonly #staging: BufferPool;
  readonly #pipelines: Pipelines;
  readonly #parameters: GPUBuffer;
  readonly #faultRecord: GPUBuffer;
  readonly #words = new Uint32Array(MAX_BATCH_LENGTH * PARAMETER_WORDS);
  readonly #maxWorkgroups: number;
  #encoder: GPUCommandEncoder | undefined;
  #pass: GPUComputePassEncoder | undefined;
  #length = 0;
  #doomed: GPUBuffer[] = [];

  constructor(
    readonly device: GPUDevice,
    private readonly onError: (batch: number, error: GPUError) => void,
  ) {
    const { limits } = device;
    const largest = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 32 - 1);
    this.maxTensorBytes = largest - (largest % 16);
    this.#maxWorkgroups = limits.maxComputeWorkgroupsPerDimension;
    const storage = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST;
    const destroy = (buffer: GPUBuffer) => this.destroy(buffer);
    this.pool = new BufferPool(device, storage, this.maxTensorBytes, destroy);
    this.#staging = new BufferPool(
      device,
      Usage.MAP_READ | Usage.COPY_DST,
      this.maxTensorBytes,
      destroy,
    );
    this.#parameters = device.createBuffer({
      size: this.#words.byteLength,
      usage: Usage.UNIFORM | Usage.COPY_DST,
    });
    this.#faultRecord = device.createBuffer({ size: FAULT_RECORD_BYTES, usage: storage });
    this.#pipelines = new Pipelines(device, this.#parameters, this.#faultRecord);
  }

  get pooledBytes(): number {
    return this.pool.bytes + this.#staging.bytes;
  }

  /** `contents` must be a whole number of words. */
  allocate(size: number, contents?: Uint8Array<ArrayBuffer>): PooledBuffer {
    this.#open();
    if (!contents) return this.pool.take(size);
    // An upload overtakes the commands that are still being recorded.
    const pooled = this.pool.take(size, this.batch);
    // The `webgpu` package for Node crashes on the shared memory of a build with threads.
    const unshared = contents.buffer instanceof ArrayBuffer ? contents : contents.slice();
    this.device.queue.writeBuffer(pooled.buffer, 0, unshared);
    return pooled;
  }

  destroy(buffer: GPUBuffer): void {
    if (this.#encoder) this.#doomed.push(buffer);
    else buffer.destroy();
  }

  /** `header` starts with the count of invocations or workgroups. */
  dispatch(shader: Shader, buffers: PooledBuffer[], header: number[], parameters: Uint32Array) {
    const pass = (this.#pass ??= this.#open().beginComputePass());
    const start = this.#length++ * PARAMETER_WORDS;
    this.#words.set(header, start);
    this.#words.set(parameters, start + HEADER_WORDS);
    for (const buffer of buffers) buffer.lastBatch = this.batch;
    this.#pipelines.bind(pass, shader, buffers, 4 * start);
    const groups = Math.ceil(header[0] / shader.itemsPerWorkgroup);
    const rows = Math.ceil(groups / this.#maxWorkgroups);
    pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
    if (this.#length === MAX_BATCH_LENGTH) this.submit();
  }

  /**
   * Reads some bytes of a buffer, and the fault record if `withFault`, as they are after all
   * commands so far. Rejects if they could not be copied.
   */
  async read(
    source: GPUBuffer | undefined,
    offset: number,
    size: number,
    withFault: boolean,
  ): Promise<ReadBack> {
    // A batch of its own, so that it stands or falls alone.
    this.submit();
    const encoder = this.#open();
    const copy = (buffer: GPUBuffer, start: number, length: number) => {
      const skipped = start % 4;
      const padded = Math.ceil((skipped + length) / 4) * 4;
      const staging = this.#staging.take(padded);
      encoder.copyBufferToBuffer(buffer, start - skipped, staging.buffer, 0, padded);
      return () => this.#map(staging, padded, skipped, length);
    };
    const mapBytes = source && size > 0 ? copy(source, offset, size) : undefined;
    const mapFault = withFault ? copy(this.#faultRecord, 0, FAULT_RECORD_BYTES) : undefined;
    if (withFault) encoder.clearBuffer(this.#faultRecord);
    const failure = this.submit();
    const [bytes, fault] = await Promise.allSettled([mapBytes?.(), mapFault?.(), this.settled]);
    const error = await failure;
    if (error) throw error;
    if (bytes.status === 'rejected') throw bytes.reason;
    if (fault.status === 'rejected') throw fault.reason;
    return {
      bytes: bytes.value ?? new Uint8Array(),
      fault: fault.value && new Uint32Array(fault.value.buffer),
    };
  }

  /** Returns the batch's error, if it turns out to have one. */
  submit(): Promise<GPUError | undefined> | undefined {
    const { device } = this;
    if (!this.#encoder) return undefined;
    this.#pass?.end();
    if (this.#length > 0) {
      device.queue.writeBuffer(this.#parameters, 0, this.#words, 0, this.#length * PARAMETER_WORDS);
    }
    device.queue.submit([this.#encoder.finish()]);
    this.#encoder = this.#pass = undefined;
    this.#length = 0;
    for (const buffer of this.#doomed.splice(0)) buffer.destroy();

    const batch = this.batch++;
    // Running out of memory, popped first, is the cause of the validation errors that follow it.
    // A scope is refused only when the device is lost, which is reported by itself.
    const scopes = ERROR_FILTERS.map(() => device.popErrorScope().catch(() => null));
    const failure = Promise.all(scopes).then((errors) => {
      const error = errors.find((each) => each !== null) ?? undefined;
      if (error) this.#fail(batch, error);
      return error;
    });
    this.settled = Promise.all([this.settled, failure]).then(() => undefined);
    return failure;
  }

  /** Frees what is kept for reuse. */
  trim(): void {
    this.pool.clear();
    this.#staging.clear();
    this.#pipelines.clear();
  }

  #open(): GPUCommandEncoder {
    if (this.#encoder) return this.#encoder;
    for (const filter of ERROR_FILTERS) this.device.pushErrorScope(filter);
    queueMicrotask(() => void this.submit());
    return (this.#encoder = this.device.createCommandEncoder());
  }

  #fail(batch: number, error: GPUError): void {
    this.submit();
    this.trim();
    this.onError(batch, error);
  }

  async #map(staging: PooledBuffer, padded: number, skipped: number, length: number) {
    const { buffer } = staging;
    await buffer.mapAsync(MAP_MODE_READ, 0, padded);
    const bytes = new Uint8Array(buffer.getMappedRange(0, padded), skipped, length).slice();
    buffer.unmap();
    this.#staging.give(staging);
    return bytes;
  }
}
