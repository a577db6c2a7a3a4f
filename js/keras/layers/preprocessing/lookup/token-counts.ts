// What `adapt` learns of tokens: how often each occurs, and in how many documents.

import { unique } from '../../../../ops/unique.js';
import { reshape } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { tokensOfTensor, type Token } from './tokens.js';

interface Tally {
  token: Token;
  count: number;
  numDocuments: number;
  lastDocument: number;
}

export class TokenCounts {
  readonly #tallies = new Map<Token, Tally>();
  #numDocuments = 0;

  /** Each document ends where the next of `splits` says. By default, they are the rows. */
  add(tokens: Tensor, splits: ArrayLike<number | bigint> = splitsOfRows(tokens)): void {
    const { y, idx } = unique(reshape(tokens, [-1]));
    const tallies = tokensOfTensor(y).map((token) => this.#tallyOf(token));
    const places = idx.data() as Int32Array;
    for (let row = 1; row < splits.length; row++) {
      const document = this.#numDocuments++;
      for (const place of places.subarray(Number(splits[row - 1]), Number(splits[row]))) {
        const tally = tallies[place];
        tally.count++;
        if (tally.lastDocument !== document) tally.numDocuments++;
        tally.lastDocument = document;
      }
    }
  }

  /** The commonest first, and among equals the greatest, as in Keras. */
  get ranked(): Token[] {
    return [...this.#tallies.values()]
      .sort((a, b) => b.count - a.count || (a.token < b.token ? 1 : -1))
      .map(({ token }) => token);
  }

  inverseDocumentFrequency(token: Token): number {
    return Math.log(1 + this.#numDocuments / (1 + this.#tallyOf(token).numDocuments));
  }

  #tallyOf(token: Token): Tally {
    const tally = this.#tallies.get(token) ?? {
      token,
      count: 0,
      numDocuments: 0,
      lastDocument: -1,
    };
    this.#tallies.set(token, tally);
    return tally;
  }
}

/** A vector is one document. */
function splitsOfRows({ shape, size }: Tensor): number[] {
  const numRows = shape!.length > 1 ? shape![0]! : 1;
  return Array.from({ length: numRows + 1 }, (_, row) => row * (size! / numRows));
}
