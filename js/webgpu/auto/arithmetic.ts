// How large a step is, from its shapes.

import { countElements, type Shape } from '../../base/shape.js';
import type { DraftStep } from './survey.js';

export type Dims = readonly number[];

/**
 * Fills in the sizes that only a run can tell, from the input that the value is made from: it keeps
 * that one's batch size, or else its number of elements.
 */
export function guessDims(shape: Shape, source: Dims = []): Dims {
  if (shape === null) return source;
  const dims = shape.map((size) => size ?? 1);
  const axis = shape.lastIndexOf(null);
  if (axis === 0 && shape.length === source.length) dims[0] = source[0];
  else if (axis >= 0) dims[axis] = Math.ceil(countElements(source) / (countElements(dims) || 1));
  return dims;
}

/** The terms in each of an einsum's sums. */
function contractedSize(equation: string, first: Dims): number {
  const [inputs, output = ''] = equation.split('->');
  const [leading, trailing = ''] = inputs.split(',')[0].split('...');
  const sizes = [
    ...[...leading].map((label, i) => [label, first.at(i)] as const),
    ...[...trailing].map((label, i) => [label, first.at(i - trailing.length)] as const),
  ];
  return countElements(sizes.map(([label, size = 1]) => (output.includes(label) ? 1 : size)));
}

/** Those of a product or a convolution, and 0 for any other step. */
export function multiplyAdds({ op, equation }: DraftStep, inputs: Dims[], output: Dims): number {
  const [a = [], b = [], c = []] = inputs;
  if (op === 'Einsum') return countElements(output) * contractedSize(equation, a);
  if (/^(_Fused|Batch)?MatMul(V\d)?$/.test(op)) {
    // Whichever way the matrices are transposed.
    const [mk, kn, mn] = [a, b, output].map((dims) => countElements(dims.slice(-2)));
    return mn && countElements(output) * Math.sqrt((mk * kn) / mn);
  }
  if (!/Conv\d[Dd]/.test(op)) return 0;
  const filter = op.includes('BackpropFilter') ? output : b;
  const terms = countElements(filter.slice(0, op.includes('Depthwise') ? -2 : -1));
  return terms * countElements(op.includes('Backprop') ? c : output);
}
