// Lowers the terms of an expression to a WGSL function of its operands' values. It knows nothing of
// buffers or indices, so any shader can apply it to what it has loaded or computed.

import type { DType } from '../../base/dtype.js';
import type { Term } from '../../generated/gpu-commands.js';
import { FLOAT_HELPERS, wgslType } from './elements.js';
import { findFormula } from './formulas.js';
import { MATH_HELPERS } from './functions.js';
import { HIDDEN_ZERO, type ShaderBuilder } from './shader.js';

/** A term's value as it would be after a trip through memory. */
function asIfStored(value: string, dtype: DType): string {
  // Otherwise a compiler may contract or reorder across terms, and assume away a NaN between them.
  if (dtype === 'float32') return `bitcast<f32>(bitcast<u32>(${value}) ^ ${HIDDEN_ZERO})`;
  const { bits, pack, unpack } = wgslType(dtype);
  return bits < 32 && dtype !== 'bool' ? unpack(`${pack(value)} ^ ${HIDDEN_ZERO}`, '0') : value;
}

/** Declares `name(operand, ...)`, which gives the last term. False if a term has no formula. */
export function declareTerms(
  s: ShaderBuilder,
  name: string,
  operands: DType[],
  terms: Term[],
): boolean {
  const dtypes = [...operands, ...terms.map(({ dtype }) => dtype)];
  const declaration = (value: number) => `v${value}: ${wgslType(dtypes[value]).type}`;
  const statements = [];
  for (const [i, term] of terms.entries()) {
    const inputs = term.operands.map((value) => dtypes[value]);
    const formula = findFormula(term.op, inputs, term.dtype);
    if (!formula) return false;
    const value = operands.length + i;
    statements.push(`var ${declaration(value)};
      {
        ${term.operands.map((operand, j) => `let ${'abc'[j]} = v${operand};`).join(' ')}
        let alpha = ${term.alpha};
        v${value} = ${formula};
      }
      v${value} = ${asIfStored(`v${value}`, term.dtype)};`);
  }
  s.declare(FLOAT_HELPERS);
  s.declare(MATH_HELPERS);
  s.declare(`
    fn ${name}(${operands.map((_, value) => declaration(value)).join(', ')})
        -> ${wgslType(dtypes.at(-1)!).type} {
      ${statements.join('\n')}
      return v${dtypes.length - 1};
    }`);
  return true;
}
