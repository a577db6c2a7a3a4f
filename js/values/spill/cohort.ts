// Tensors that share one finalizer: as a rule, a single tensor.
//
// The engine keeps a record of each finalizer until the event loop turns, so a loop that makes
// millions of tensors would fill the heap with those alone. While none has run for long, new tensors
// share one, by all holding the object that it watches.

import { residentBlocks } from './block.js';
import { createFinalizers } from '../../base/weak.js';

const MAX_LONE_FINALIZERS = 1 << 17;
const SHARED_SIZE = 1 << 10;

interface Member {
  release(): void;
}

let numSinceFinalizerRan = 0;
let open: { cohort: Cohort; watched: object } | undefined;
let numParked = 0;
let hasFreed = false;
let isBlockSweepScheduled = false;

const finalizers = /* @__PURE__ */ createFinalizers<Cohort>((cohort) => {
  numSinceFinalizerRan = 0;
  open = undefined;
  cohort.collect();
});

function sweepBlocksSoon(): void {
  if (isBlockSweepScheduled) return;
  isBlockSweepScheduled = true;
  void Promise.resolve().then(() => {
    isBlockSweepScheduled = false;
    for (const block of residentBlocks().values()) block.letGoIfCollected();
  });
}

/** The finalizer holds it, so it must not lead to a parked member, whose elements would then stay. */
export class Cohort {
  isCollected = false;
  size = 0;
  #residents: (Member | undefined)[] | undefined;
  #numResident = 0;
  #numParked = 0;

  /** It is collected once `watched` is. */
  constructor(watched: object) {
    finalizers.register(watched, this);
  }

  get hasParked(): boolean {
    return this.#numParked > 0;
  }

  addResident(index: number, member: Member): void {
    if (!this.#residents && index === 0) this.#residents = [member];
    else (this.#residents ??= [])[index] = member;
    this.#numResident++;
  }

  removeResident(index: number): void {
    this.#residents![index] = undefined;
    if (--this.#numResident === 0) this.#residents = undefined;
  }

  countParked(change: number): void {
    this.#numParked += change;
    numParked += change;
  }

  collect(): void {
    this.isCollected = true;
    hasFreed ||= this.#numResident + this.#numParked > 0;
    for (const member of this.#residents ?? []) member?.release();
    if (this.#numParked > 0) sweepBlocksSoon();
    this.countParked(-this.#numParked);
  }
}

/** The cohort for `tensor` to join, and what the tensor must hold for as long as it lives. */
export function cohortFor(tensor: object, mayShare: boolean): { cohort: Cohort; watched: object } {
  // Its finalizer ends the sharing, even if the program keeps every tensor.
  if (++numSinceFinalizerRan === MAX_LONE_FINALIZERS) new Cohort({});
  if (!mayShare || numSinceFinalizerRan < MAX_LONE_FINALIZERS) {
    return { cohort: new Cohort(tensor), watched: tensor };
  }
  if (!open || open.cohort.size === SHARED_SIZE) {
    const watched = {};
    open = { cohort: new Cohort(watched), watched };
  }
  return open;
}

/** Whether a finalizer has freed a tensor since the last call. */
export function haveFinalizersFreed(): boolean {
  const answer = hasFreed;
  hasFreed = false;
  return answer;
}

/** How many tensors have no handle, and have been neither disposed nor collected. */
export function numParkedTensors(): number {
  return numParked;
}
