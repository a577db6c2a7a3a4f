// Keeps freed GPU buffers for reuse, since making one costs far more than a dispatch.

export interface PooledBuffer {
  readonly buffer: GPUBuffer;
  readonly size: number;
  /** Never used again, so it can key a cache. */
  readonly id: number;
  /** The latest batch of commands that binds it. */
  lastBatch: number;
}

const MAX_POOLED_BYTES = 1 << 30;
const UNIT = 16;

/** Sizes come in eight steps to a doubling, so at most an eighth is wasted. */
function sizeClass(size: number): number {
  const step = Math.max(UNIT, 2 ** (28 - Math.clz32(size)));
  return Math.max(Math.ceil(size / step), 1) * step;
}

let nextId = 0;

export class BufferPool {
  /** The size of the free buffers. */
  bytes = 0;
  readonly #free = new Map<number, PooledBuffer[]>();

  /** `destroy` must wait until no unsubmitted command uses the buffer. */
  constructor(
    private readonly device: GPUDevice,
    private readonly usage: number,
    private readonly maxSize: number,
    private readonly destroy: (buffer: GPUBuffer) => void,
  ) {}

  /** A buffer of at least `size` bytes, which batch `unusedIn`, if given, does not bind. */
  take(size: number, unusedIn?: number): PooledBuffer {
    size = Math.min(sizeClass(size), this.maxSize);
    const free = this.#free.get(size);
    // The earliest to be freed is the likeliest to be unused.
    const found =
      unusedIn === undefined ? free?.pop() : free?.[0]?.lastBatch !== unusedIn && free?.shift();
    if (found) {
      this.bytes -= size;
      return found;
    }
    const buffer = this.device.createBuffer({ size, usage: this.usage });
    return { buffer, size, id: nextId++, lastBatch: -1 };
  }

  give(pooled: PooledBuffer): void {
    if (this.bytes + pooled.size > MAX_POOLED_BYTES) this.clear();
    const free = this.#free.get(pooled.size);
    if (free) free.push(pooled);
    else this.#free.set(pooled.size, [pooled]);
    this.bytes += pooled.size;
  }

  clear(): void {
    for (const free of this.#free.values()) free.forEach(({ buffer }) => this.destroy(buffer));
    this.#free.clear();
    this.bytes = 0;
  }
}
