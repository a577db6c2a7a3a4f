// Products and sums given by an equation. The op takes one or two operands; this takes any number.

import { runOp, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { dtypeOf } from './arguments.js';

const labelsOf = (term: string): string[] => term.match(/\.\.\.|./g) ?? [];

/** As in NumPy: the ellipsis, and then the labels that occur once, in alphabetical order. */
function impliedOutput(terms: string[]): string {
  const labels = terms.flatMap(labelsOf);
  const isKept = (label: string) =>
    label === '...' || labels.indexOf(label) === labels.lastIndexOf(label);
  return [...new Set(labels)].filter(isKept).sort().join('');
}

/**
 * Multiplies the operands, and sums over the labels that the output lacks. Each letter labels an
 * axis, and `...` stands for axes that broadcast. Without `->`, the output has the labels that occur
 * once. More than two operands are multiplied from left to right.
 *
 * @example
 * tl.einsum('bij,bjk->bik', a, b); // a batch of matrix products
 * tl.einsum('ii', [[1, 2], [3, 4]]); // 5, the trace
 */
export function einsum(equation: string, ...operands: Operand[]): Tensor {
  if (typeof equation !== 'string') {
    throw invalidArgument(`einsum needs an equation, but was given ${describeValue(equation)}`);
  }
  const [inputs, ...outputs] = equation.replace(/\s/g, '').split('->');
  const terms = inputs.split(',');
  if (terms.length !== operands.length) {
    throw invalidArgument(
      `'${equation}' takes ${terms.length} operands, but there are ${operands.length}`,
    );
  }
  const output = outputs.length > 0 ? outputs.join('->') : impliedOutput(terms);
  const T = dtypeOf(...operands);
  const apply = (from: string[], to: string, values: Operand[]) =>
    runOp('Einsum', [values], { T, equation: `${from.join(',')}->${to}` });
  if (operands.length <= 2) return apply(terms, output, operands);
  return tidy(() => {
    let [term] = terms;
    let [product] = operands;
    for (let i = 1; i < terms.length - 1; i++) {
      const later = ['...', output, ...terms.slice(i + 1)].flatMap(labelsOf);
      const labels = new Set([term, terms[i]].flatMap(labelsOf));
      const kept = [...labels].filter((label) => later.includes(label)).join('');
      product = apply([term, terms[i]], kept, [product, operands[i]]);
      term = kept;
    }
    return apply([term, terms[terms.length - 1]], output, [product, operands[terms.length - 1]]);
  });
}
