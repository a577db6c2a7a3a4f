// Keeps what loading a file takes in proportion to the file.

import { invalidArgument } from '../../base/errors.js';

export class Allowance {
  constructor(
    private left: number,
    /** It follows "needs more". */
    private readonly what: string,
  ) {}

  spend(amount: number): void {
    this.left -= amount;
    if (this.left >= 0) return;
    throw invalidArgument(`This TFLite model needs more ${this.what} than a file of its size can`);
  }
}
