// Looks after the eager tensors that no `tidy` will free.
//
// A finalizer frees such a tensor once it is unreachable. But none runs until the event loop turns,
// and the engine cannot see how large a tensor is. It does count ArrayBuffers, and frees them in the
// middle of a loop. So as memory grows, the tensors that have long gone unused spill into those.

import { arrayBufferBytes } from '#platform';
import { core } from '../../wasm/module.js';
import { Allowance } from './allowance.js';
import { residentBlocks } from './block.js';
import { haveFinalizersFreed, numParkedTensors } from './cohort.js';
import { numResidentSlots, Slot } from './slot.js';
import { bytesInBuffers } from './storage.js';
import { noteGrowth } from './usage.js';

interface NewTensor {
  moveToSlot(): void;
}

const MAX_NEW_TENSORS = 1024;
const BYTES_AT_A_TIME = 16 * 2 ** 20;
// What a tensor costs besides its elements, with the room that the engine's heap takes around it.
const BYTES_PER_SLOT = 2048;
// A search looks at every tensor that stays, such as those on a long tape. So the more there are,
// the more growth it waits for, and a loop's time stays linear.
const GROWTH_PER_TENSOR_SEARCHED = 512;
// When an allocation fails, what has been idle for longest goes first.
const IDLE_MEGABYTES_WHEN_FULL = [4096, 1024, 256, 64, 1, 0];

// A slot and its finalizer cost more than a small op, so they are put off: most tensors are disposed
// before the current task ends, and none can be finalized before then.
let newTensors: NewTensor[] = [];
let isMoveScheduled = false;
// Growth is measured from here. `dispose` does not lower it, so a loop that disposes never grows.
let heldWhenMeasured = 0;
let growthSinceSearch = 0;
const allowance = new Allowance();

function bytesHeld(): number {
  return bytesInBuffers() + BYTES_PER_SLOT * numResidentSlots();
}

function moveNewTensorsToSlots(): void {
  for (const tensor of newTensors) tensor.moveToSlot();
  newTensors = [];
}

/** Stops once it has freed `enough` bytes, and returns whether it freed any. */
function spillIdle(megabytes?: number, enough = Infinity): boolean {
  const before = bytesInBuffers();
  if (allowance.hasRoom(arrayBufferBytes() ?? 0)) {
    Slot.parkIdle(megabytes);
    for (const block of residentBlocks().values()) {
      if (before - bytesInBuffers() >= enough) break;
      if (block.isIdle(megabytes)) allowance.noteSpilled(block.spill());
    }
  }
  heldWhenMeasured = bytesHeld();
  growthSinceSearch = 0;
  return bytesInBuffers() < before;
}

/** The core tries the allocation again, and asks again if it must. */
function makeRoom(): boolean {
  moveNewTensorsToSlots();
  return IDLE_MEGABYTES_WHEN_FULL.some((megabytes) => spillIdle(megabytes, BYTES_AT_A_TIME));
}

/** Spills the tensors that share `buffer` with a variable, which can then be written in place. */
export function spillSharersOf(buffer: number): void {
  moveNewTensorsToSlots();
  Slot.parkIdle(0);
  allowance.noteSpilled(residentBlocks().get(buffer)?.spill({ evenIfShared: true }) ?? 0);
}

function beginTask(): void {
  isMoveScheduled = true;
  core().host.makeRoom = makeRoom;
  if (haveFinalizersFreed()) heldWhenMeasured = Math.min(heldWhenMeasured, bytesHeld());
  void Promise.resolve().then(() => {
    isMoveScheduled = false;
    moveNewTensorsToSlots();
  });
}

export function leaveToCollector(tensor: NewTensor): void {
  if (newTensors.push(tensor) >= MAX_NEW_TENSORS) moveNewTensorsToSlots();
  if (!isMoveScheduled) beginTask();
  const growth = bytesHeld() - heldWhenMeasured;
  if (growth < BYTES_AT_A_TIME) return;
  moveNewTensorsToSlots();
  noteGrowth(growth);
  growthSinceSearch += growth;
  const numToSearch = numResidentSlots() + residentBlocks().size;
  if (growthSinceSearch >= GROWTH_PER_TENSOR_SEARCHED * numToSearch) spillIdle();
  else heldWhenMeasured = bytesHeld();
}

/** How many eager tensors there are, given how many handles the core has given out. */
export function countTensors(numHandles: number): number {
  return numHandles - residentBlocks().size + numParkedTensors();
}
