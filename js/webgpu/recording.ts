// Dispatches that can be queued again, with their pipelines, parameters and bind groups as they were.
// A recording owns no buffer. It works in free ones of the pool, which all recordings share.

import type { PooledBuffer } from './buffer-pool.js';
import type { Dispatch } from './encoder.js';
import type { Queue } from './queue.js';

/** A block of memory as the core sees it. Several may have had one buffer in turn. */
interface Block {
  readonly pooled: PooledBuffer | undefined;
  readonly isUpload: boolean;
}

export class Recording {
  readonly #dispatches: Dispatch[] = [];
  // By dispatch: what it binds. At first these are blocks, and once it is finished, places.
  #blocks: Block[][] = [];
  #places: number[][] = [];
  // By place: those of the inputs, then of the outputs, then the scratch buffers.
  #buffers: PooledBuffer[] = [];

  add(dispatch: Dispatch, blocks: Block[]): void {
    this.#dispatches.push(dispatch);
    this.#blocks.push(blocks);
  }

  /**
   * Returns whether it can be replayed. It cannot if it has read an upload that is not among the
   * inputs, as when another run has freed the copy of a feed that the two shared.
   */
  finish(inputs: Block[], outputs: Block[]): boolean {
    const buffers = (this.#buffers = [...inputs, ...outputs].map(({ pooled }) => pooled!));
    const places = new Map<Block | PooledBuffer, number>(inputs.map((block, i) => [block, i]));
    if (this.#blocks.flat().some((block) => block.isUpload && !places.has(block))) return false;
    for (const [i, { pooled }] of outputs.entries()) {
      // An output's buffer may have served as scratch before, and the new one will in its place.
      places.set(pooled!, inputs.length + i);
      pooled!.isScratch = false;
    }
    const placeOf = (block: Block) => {
      const pooled = block.pooled!;
      if (!places.has(block) && !places.has(pooled)) places.set(pooled, buffers.push(pooled) - 1);
      return places.get(block) ?? places.get(pooled)!;
    };
    this.#places = this.#blocks.map((blocks) => blocks.map(placeOf));
    this.#blocks = [];
    return true;
  }

  /** `given` has the buffers of the inputs and then of the outputs. */
  replay(queue: Queue, given: PooledBuffer[]): void {
    const buffers = this.#buffers;
    const hasScratch = buffers.every((each, place) => place < given.length || each.isFree);
    const taken = hasScratch
      ? []
      : buffers.slice(given.length).map(({ size }) => queue.pool.takeScratch(size));
    if (!hasScratch || given.some((each, place) => each !== buffers[place])) {
      this.#bind([...given, ...(hasScratch ? buffers.slice(given.length) : taken)]);
    }
    for (const dispatch of this.#dispatches) queue.dispatch(dispatch);
    for (const each of taken.reverse()) queue.pool.give(each);
  }

  #bind(buffers: PooledBuffer[]): void {
    for (const [i, places] of this.#places.entries()) {
      if (places.every((place) => buffers[place] === this.#buffers[place])) continue;
      // A new one, since the old may be waiting in the queue.
      const bound = places.map((place) => buffers[place]);
      this.#dispatches[i] = { ...this.#dispatches[i], buffers: bound, group: undefined };
    }
    this.#buffers = buffers;
  }
}
