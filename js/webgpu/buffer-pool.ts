// Keeps freed GPU buffers for reuse, since making one costs far more than a dispatch.

import { capturingErrors, type Fallible, type Watcher } from './error-scopes.js';

export interface PooledBuffer extends Fallible {
  readonly buffer: GPUBuffer;
  readonly size: number;
  /** Never used again, so it can key a cache. */
  readonly id: number;
  /** The position in the queue of the latest command that uses it. */
  lastUse: number;
  isFree: boolean;
  /** Whether a recording works in it, and would have to be bound again if something else did. */
  isScratch: boolean;
}

/**
 * The free buffers of one size, the oldest last. What a run gets then does not depend on the order in
 * which the run before freed them, so it gets the same ones, and finds its bind groups made.
 */
interface Shelf {
  plain: PooledBuffer[];
  scratch: PooledBuffer[];
}

const MAX_POOLED_BYTES = 1 << 30;
const UNIT = 16;

/** Sizes come in eight steps to a doubling, so at most an eighth is wasted. */
function sizeClass(size: number): number {
  const step = Math.max(UNIT, 2 ** (28 - Math.clz32(size)));
  return Math.max(Math.ceil(size / step), 1) * step;
}

function insertByAge(buffers: PooledBuffer[], pooled: PooledBuffer): void {
  let [low, high] = [0, buffers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (buffers[middle].id > pooled.id) low = middle + 1;
    else high = middle;
  }
  buffers.splice(low, 0, pooled);
}

let nextId = 0;

export class BufferPool {
  /** The size of the free buffers. */
  bytes = 0;
  readonly #shelves = new Map<number, Shelf>();

  /** `destroy` must wait until no unsubmitted command uses the buffer. */
  constructor(
    private readonly device: GPUDevice,
    private readonly usage: number,
    private readonly maxSize: number,
    private readonly watch: Watcher,
    private readonly destroy: (buffer: GPUBuffer) => void,
  ) {}

  /** A buffer of at least `size` bytes. */
  take(size: number): PooledBuffer {
    return this.#take(size, false, ({ plain, scratch }) => plain.pop() ?? scratch.pop());
  }

  takeScratch(size: number): PooledBuffer {
    return this.#take(size, true, ({ plain, scratch }) => scratch.pop() ?? plain.pop());
  }

  /** One that no command from that position on uses. */
  takeUnusedSince(size: number, position: number): PooledBuffer {
    return this.#take(size, false, ({ plain }) => {
      let at = plain.length - 1;
      while (at >= 0 && plain[at].lastUse >= position) at--;
      return at < 0 ? undefined : plain.splice(at, 1)[0];
    });
  }

  give(pooled: PooledBuffer): void {
    if (pooled.failure) return this.destroy(pooled.buffer);
    if (this.bytes + pooled.size > MAX_POOLED_BYTES) this.clear();
    let shelf = this.#shelves.get(pooled.size);
    if (!shelf) this.#shelves.set(pooled.size, (shelf = { plain: [], scratch: [] }));
    insertByAge(pooled.isScratch ? shelf.scratch : shelf.plain, pooled);
    pooled.isFree = true;
    this.bytes += pooled.size;
  }

  clear(): void {
    for (const { plain, scratch } of this.#shelves.values()) {
      for (const pooled of [...plain, ...scratch]) {
        pooled.isFree = false;
        this.destroy(pooled.buffer);
      }
    }
    this.#shelves.clear();
    this.bytes = 0;
  }

  #take(wanted: number, isScratch: boolean, pick: (shelf: Shelf) => PooledBuffer | undefined) {
    const size = Math.min(sizeClass(wanted), this.maxSize);
    const shelf = this.#shelves.get(size);
    const found = shelf && pick(shelf);
    if (found) this.bytes -= size;
    const pooled = found ?? this.#create(size);
    pooled.isFree = false;
    pooled.isScratch = isScratch;
    return pooled;
  }

  #create(size: number): PooledBuffer {
    const { device, usage } = this;
    const [buffer, failure] = capturingErrors(device, () => device.createBuffer({ size, usage }));
    const pooled = { buffer, size, id: nextId++, lastUse: -1, isFree: false, isScratch: false };
    this.watch(pooled as PooledBuffer, failure);
    return pooled;
  }
}
