// Holds the elements of a tensor that is left to the garbage collector. It does not lead to the
// Tensor, which can therefore be collected. A slot is resident, with a handle, or parked in a block.

import type { DType } from '../../base/dtype.js';
import { checked, core } from '../../wasm/module.js';
import { Block } from './block.js';
import type { Cohort } from './cohort.js';
import { newView, storageOf, type Storage } from './storage.js';
import { Usage } from './usage.js';

/** What the slots that are one value to a gradient tape share, so that they come back as one. */
interface Place {
  readonly block: Block;
  readonly byteOffset: number;
  readonly twins: readonly Slot[];
}

// By handle.
const residents: (Slot | undefined)[] = [];
let numResident = 0;

export class Slot extends Usage {
  readonly #dtype: DType;
  readonly #dims: number[];
  readonly #cohort: Cohort;
  readonly #index: number;
  #handle = 0;
  #place: Place | undefined;

  constructor(handle: number, dtype: DType, dims: number[], lastCall: number, cohort: Cohort) {
    super(lastCall);
    this.#dtype = dtype;
    this.#dims = dims;
    this.#cohort = cohort;
    this.#index = cohort.size++;
    this.#takeHandle(handle);
  }

  /** Parks the idle slots, except those whose value a tape or a tensor in use holds too. */
  static parkIdle(megabytes: number | undefined): void {
    const twinsByValue = new Map<number, Slot[]>();
    for (const slot of residents) {
      if (!slot?.isIdle(megabytes)) continue;
      const storage = storageOf(slot.#handle);
      if (!storage.isMovable) continue;
      if (storage.sharedValue === 0) slot.#park(storage, [slot]);
      else if (twinsByValue.has(storage.sharedValue))
        twinsByValue.get(storage.sharedValue)!.push(slot);
      else twinsByValue.set(storage.sharedValue, [slot]);
    }
    for (const twins of twinsByValue.values()) if (twins.length > 1) twins[0].#parkTwins(twins);
  }

  /** 0 while it is parked. This does not count as a use. */
  get residentHandle(): number {
    return this.#handle;
  }

  /** The spilled buffer from the first element on, if it is spilled. */
  get spilledElements(): Uint8Array<ArrayBuffer> | undefined {
    return this.#place?.block.spilledElements?.subarray(this.#place.byteOffset);
  }

  /** The handle. Getting it back may grow the core's memory, or throw if there is no room. */
  use(): number {
    this.noteUse();
    if (this.#place) this.#bringBack(this.#place);
    return this.#handle;
  }

  release(): void {
    if (this.#place) this.#leave(this.#place);
    else core()._tl_release(this.#giveUpHandle());
  }

  #takeHandle(handle: number): void {
    this.#handle = handle;
    // Filling the gap keeps the array dense.
    while (residents.length < handle) residents.push(undefined);
    residents[handle] = this;
    numResident++;
    this.#cohort.addResident(this.#index, this);
  }

  #giveUpHandle(): number {
    const handle = this.#handle;
    this.#handle = 0;
    residents[handle] = undefined;
    numResident--;
    this.#cohort.removeResident(this.#index);
    return handle;
  }

  /** The other twins have no handle. */
  #park({ buffer, byteOffset }: Storage, twins: Slot[]): void {
    const block = Block.of(buffer, this.#giveUpHandle(), this.#dtype);
    const place = { block, byteOffset, twins };
    for (const twin of twins) {
      twin.#place = place;
      twin.#cohort.countParked(1);
      block.addTensor(twin, twin.#cohort);
    }
  }

  #parkTwins(twins: Slot[]): void {
    const others = twins.slice(1);
    for (const other of others) other.release();
    const storage = storageOf(this.#handle);
    if (storage.sharedValue === 0) return this.#park(storage, twins);
    // This cannot fail, since it takes the numbers that have just been freed.
    for (const other of others) other.#takeHandle(core()._tl_copy_handle(this.#handle));
  }

  #bringBack(place: Place): void {
    this.#takeHandle(newView(place.block.use(), this.#dtype, this.#dims, place.byteOffset));
    this.#leave(place);
    for (const twin of place.twins) {
      if (twin.#place !== place || twin.#cohort.isCollected) continue;
      twin.noteUse();
      twin.#takeHandle(checked(core()._tl_copy_handle(this.#handle)));
      twin.#leave(place);
    }
  }

  #leave({ block }: Place): void {
    this.#place = undefined;
    this.#cohort.countParked(-1);
    block.removeTensor();
  }
}

export function numResidentSlots(): number {
  return numResident;
}
