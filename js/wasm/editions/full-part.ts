// Code that shared classes reach, but that a page with `tensorloom/lite` should not download.

import { failInLite } from './edition.js';

/** The full entry point provides it, in js/model/full-parts.ts. */
export class FullPart<T> {
  #code: T | undefined;

  /** `what` names it in the refusal. */
  constructor(private readonly what: string) {}

  provide(code: T): void {
    this.#code = code;
  }

  get(): T {
    return this.#code ?? failInLite(this.what);
  }
}
