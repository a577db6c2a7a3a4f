// Lowers the terms of an expression to WGSL functions of its operands' values. It knows nothing of
// buffers or indices, so any shader can apply it to what it has loaded or computed.

import type { DType } from '../../base/dtype.js';
import type { Term } from '../../generated/gpu-commands.js';
import { wgslType } from './elements.js';
import { findFormula } from './formulas.js';
import type { ShaderBuilder } from './shader.js';

/**
 * A value as it would be after a trip through memory. Otherwise a compiler may contract or reorder
 * across terms, and assume away a NaN between them.
 */
export function asIfStored(value: string, dtype: DType): string {
  if (dtype === 'float32') return `opaque(${value})`;
  const { bits, pack, unpack } = wgslType(dtype);
  return bits < 32 && dtype !== 'bool' ? unpack(`${pack(value)} ^ hiddenZero()`, '0') : value;
}

/** Declares `name(input, ...)` for one term, given every value's dtype. False if it has no formula. */
export function declareTerm(s: ShaderBuilder, name: string, term: Term, dtypes: DType[]): boolean {
  const inputs = term.operands.map((value) => dtypes[value]);
  const formula = findFormula(term.op, inputs, term.dtype);
  if (!formula) return false;
  const parameters = inputs.map((dtype, i) => `${'abc'[i]}: ${wgslType(dtype).type}`);
  const { type } = wgslType(term.dtype);
  s.declare(`
    fn ${name}(${parameters.join(', ')}) -> ${type} {
      ${formula.includes('alpha') ? `let alpha = ${term.alpha};` : ''}
      let value: ${type} = ${formula};
      return ${asIfStored('value', term.dtype)};
    }`);
  return true;
}

/** Declares `name(operand, ...)`, which gives the last term. False if a term has no formula. */
export function declareTerms(
  s: ShaderBuilder,
  name: string,
  operands: DType[],
  terms: Term[],
): boolean {
  const dtypes = [...operands, ...terms.map(({ dtype }) => dtype)];
  if (!terms.every((term, i) => declareTerm(s, `${name}${i}`, term, dtypes))) return false;
  const parameters = operands.map((dtype, value) => `v${value}: ${wgslType(dtype).type}`);
  const statements = terms.map(
    (term, i) =>
      `let v${operands.length + i} = ${name}${i}(${term.operands.map((value) => `v${value}`).join(', ')});`,
  );
  s.declare(`
    fn ${name}(${parameters.join(', ')}) -> ${wgslType(dtypes.at(-1)!).type} {
      ${statements.join('\n')}
      return v${dtypes.length - 1};
    }`);
  return true;
}
