// The terms of a tree that works on whole rows, with softmax spelled out.

import type { DType } from '../../../base/dtype.js';
import type { Elementwise, Term } from '../../../generated/gpu-commands.js';

export const isReduction = ({ op }: Term): boolean => /^(Sum|Mean|Max)$/.test(op);

export class RowTerms {
  /** By value. An operand has no term. */
  readonly terms: (Term | undefined)[];
  readonly dtypes: DType[];
  /** By value: whether it is sure to be the same all along a row. */
  readonly isPerRow: boolean[];
  /** By value of the tree: its number here. */
  readonly numbers: number[];

  constructor({ operands, terms }: Elementwise) {
    this.terms = operands.map(() => undefined);
    this.dtypes = operands.map(({ dtype }) => dtype);
    this.isPerRow = operands.map(({ isImmediate }) => isImmediate);
    this.numbers = [...operands.keys()];
    for (const term of terms) {
      const inputs = term.operands.map((value) => this.numbers[value]);
      this.numbers.push(
        term.op.endsWith('Softmax')
          ? this.#addSoftmax(term, inputs[0])
          : this.#add(term.op, inputs, term.dtype, term.alpha),
      );
    }
  }

  /** In order, those of `wanted` and of the values behind them that vary along a row. */
  varyingFor(wanted: number[]): number[] {
    const needed = new Set(wanted);
    for (const value of needed) {
      if (!this.isPerRow[value]) this.terms[value]?.operands.forEach((each) => needed.add(each));
    }
    return [...needed].filter((value) => !this.isPerRow[value]).sort((a, b) => a - b);
  }

  #add(op: string, operands: number[], dtype: DType = 'float32', alpha = '0f'): number {
    const term = { op, operands, dtype, alpha };
    const followsRows = op !== '_Column' && operands.every((value) => this.isPerRow[value]);
    this.isPerRow.push(isReduction(term) || followsRows);
    this.dtypes.push(dtype);
    return this.terms.push(term) - 1;
  }

  #addSoftmax({ op, dtype }: Term, logits: number): number {
    const shifted = this.#add('Sub', [logits, this.#add('Max', [logits])]);
    const powers = this.#add('_ExpOfNonPositive', [shifted]);
    const total = this.#add('Sum', [powers]);
    return op === 'Softmax'
      ? this.#add('Mul', [powers, this.#add('Reciprocal', [total])], dtype)
      : this.#add('Sub', [shifted, this.#add('Log', [total])], dtype);
  }
}
