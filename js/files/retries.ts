// When to ask a server for a file again, and when to give up.

import { sleep } from '../base/abort.js';

export const MAX_RETRIES = 4;
export const MAX_WAIT_SECONDS = 120;
const FIRST_WAIT_MS = 200;

/** The seconds that `Retry-After` asks for, as a number or as a date; otherwise 0. */
export function secondsAskedBy(headers: Headers): number {
  const value = headers.get('retry-after')?.trim() ?? '';
  if (/^[\d.]*$/.test(value)) return Number(value) || 0;
  // HTTP's oldest form of a date does not name its zone.
  const date = Date.parse(value.endsWith('GMT') ? value : `${value} GMT`);
  // By the server's own clock, if a page may see it.
  return (date - (Date.parse(headers.get('date') ?? '') || Date.now())) / 1000 || 0;
}

/** The requests for one file. */
export class Retries {
  /** Whether the file is still to be asked for again. */
  isDue = false;
  /** Whether the file is only a guess, so that other names are tried while it gets no answer. */
  isGuess = false;
  readonly #limit: number;
  #failures = 0;
  #notBefore = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get givesWay(): boolean {
    return this.isGuess && this.#failures > 1;
  }

  get areSpent(): boolean {
    return this.#failures > this.#limit;
  }

  /** Counts a failure, and says whether to try again. */
  afterFailure(secondsAsked = 0): boolean {
    // Uneven, so that clients which failed together do not come back together.
    const backOff = FIRST_WAIT_MS * 2 ** this.#failures++ * (0.75 + Math.random() / 2);
    this.#notBefore = performance.now() + Math.max(backOff, secondsAsked * 1000);
    return (this.isDue = !this.areSpent && secondsAsked <= MAX_WAIT_SECONDS);
  }

  /** Resolves when the next request may be sent. */
  async wait(signal: AbortSignal): Promise<void> {
    if (this.isDue)
      await sleep(Math.max(Math.ceil(this.#notBefore - performance.now()), 0), signal);
    this.isDue = false;
    signal.throwIfAborted();
  }
}
