// Bounds the spilled bytes, so that a program that keeps all that it makes gets an error before the
// machine runs out.

const MAX_SPILLED_BYTES = 4 * 2 ** 30;

/** Only the engine knows which spilled buffers it has freed, and it gives one total with all others. */
export class Allowance {
  #spilledAtMost = 0;
  // The most that the program's own ArrayBuffers are known to have taken, which it is free to take.
  #programsPeak = 0;

  noteSpilled(bytes: number): void {
    this.#spilledAtMost += bytes;
  }

  /** `total` is the size of all ArrayBuffers. */
  hasRoom(total: number): boolean {
    this.#spilledAtMost = Math.min(this.#spilledAtMost, total);
    this.#programsPeak = Math.max(this.#programsPeak, total - this.#spilledAtMost);
    return total - this.#programsPeak < MAX_SPILLED_BYTES;
  }
}
