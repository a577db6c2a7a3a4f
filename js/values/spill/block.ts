// A buffer that idle tensors share. They have given up their handles, and the block keeps one in
// their place. Once nothing else holds the buffer, the block spills: it moves the buffer into
// JavaScript's memory, where it is collected along with the last of those tensors.

import type { DType } from '../../base/dtype.js';
import { core } from '../../wasm/module.js';
import { copyIn, copyOut, storageOf, type Contents } from './storage.js';
import { Usage } from './usage.js';

/** Tensors that are collected together. */
interface Group {
  /** Whether any of them is in a block, and has not been collected. */
  readonly hasParked: boolean;
}

const NEVER = -1;

// By buffer. A spilled block is held only by its tensors.
const resident = new Map<number, Block>();

export class Block extends Usage {
  readonly #dtype: DType;
  #handle = 0;
  #buffer = 0;
  #contents: Contents | undefined;
  // Those that have been collected are still counted, which is what the groups are for.
  #numTensors = 0;
  #groups: Group[] = [];

  private constructor(dtype: DType) {
    super(NEVER, 0);
    this.#dtype = dtype;
  }

  /** The block of `buffer`. It takes over `handle`, which is a view of that buffer. */
  static of(buffer: number, handle: number, dtype: DType): Block {
    let block = resident.get(buffer);
    if (block) core()._tl_release(handle);
    else (block = new Block(dtype)).#hold(handle, buffer);
    return block;
  }

  /** The buffer's bytes, while it is spilled. */
  get spilledElements(): Uint8Array<ArrayBuffer> | undefined {
    return this.#contents?.elements;
  }

  addTensor(usage: Usage, group: Group): void {
    this.include(usage);
    this.#numTensors++;
    if (this.#groups.at(-1) !== group) this.#groups.push(group);
  }

  removeTensor(): void {
    while (this.#groups.at(-1)?.hasParked === false) this.#groups.pop();
    if (--this.#numTensors === 0 || this.#groups.length === 0) this.#letGo();
  }

  /** The handle of a view of the buffer, which is brought back if it has been spilled. */
  use(): number {
    this.noteUse();
    if (this.#contents) {
      const handle = copyIn(this.#dtype, this.#contents);
      this.#hold(handle, storageOf(handle).buffer);
      this.#contents = undefined;
    }
    return this.#handle;
  }

  /** Returns the bytes copied. A copy of a buffer that something else holds would free nothing. */
  spill({ evenIfShared = false } = {}): number {
    const { isMovable, isOnlyOwner } = storageOf(this.#handle);
    if (!isMovable || !(isOnlyOwner || evenIfShared)) return 0;
    this.#contents = copyOut(this.#handle);
    if (!this.#contents) return 0;
    this.#letGo();
    return this.#contents.elements.length + (this.#contents.text?.bytes.length ?? 0);
  }

  letGoIfCollected(): void {
    this.#groups = this.#groups.filter((group) => group.hasParked);
    if (this.#groups.length === 0) this.#letGo();
  }

  #hold(handle: number, buffer: number): void {
    this.#handle = handle;
    resident.set((this.#buffer = buffer), this);
  }

  #letGo(): void {
    if (this.#handle === 0) return;
    resident.delete(this.#buffer);
    core()._tl_release(this.#handle);
    this.#handle = 0;
  }
}

/** Those that hold a handle. */
export function residentBlocks(): ReadonlyMap<number, Block> {
  return resident;
}
