// When a tensor was last used. Time here is the megabytes by which the program's memory has grown,
// so it stands still for a program that disposes what it makes.

/** How long a tensor must go unused, at least, before it is spilled. */
const MIN_IDLE_MEGABYTES = 128;
// So that a few huge results do not make all else look unused.
const MAX_MEGABYTES_AT_ONCE = 48;
// Engines store smaller numbers without a box.
const CALL_MASK = 2 ** 30 - 1;

let now = 0;

/** Stands for the call into the core whose arguments were written last. */
export let currentCall = 0;

export function beginCall(): void {
  currentCall = (currentCall + 1) & CALL_MASK;
}

export function noteGrowth(bytes: number): void {
  now += Math.min(Math.round(bytes / 2 ** 20), MAX_MEGABYTES_AT_ONCE);
}

export class Usage {
  #lastCall: number;
  #lastUse: number;
  #patience: number;

  constructor(lastCall: number, lastUse = now) {
    this.#lastCall = lastCall;
    this.#lastUse = lastUse;
    this.#patience = MIN_IDLE_MEGABYTES;
  }

  /** What has come back after a long time is waited for twice as long, so no cycle thrashes. */
  noteUse(): void {
    this.#lastCall = currentCall;
    if (this.#lastUse === now) return;
    this.#patience = Math.max(this.#patience, 2 * (now - this.#lastUse));
    this.#lastUse = now;
  }

  /** Counts the uses of `other` as its own. */
  include(other: Usage): void {
    this.#lastUse = Math.max(this.#lastUse, other.#lastUse);
    this.#patience = Math.max(this.#patience, other.#patience);
  }

  /** Never true of an argument of the current call, whose handle the core may have yet to read. */
  isIdle(megabytes = this.#patience): boolean {
    return now - this.#lastUse >= megabytes && this.#lastCall !== currentCall;
  }
}
