// Element-wise ops with broadcasting.

import { FLOAT_HELPERS, wgslType } from './elements.js';
import { findFormula } from './formulas.js';
import { MATH_HELPERS } from './functions.js';
import { ShaderBuilder, type Shader } from './shader.js';

/** An input's dtype starts with `=` if it is one element, which comes as a parameter. */
export function map(op: string, rank: string, dtype: string, inputList = ''): Shader | undefined {
  const inputs = inputList.split(',').map((word, i) => ({
    name: 'abc'[i],
    dtype: word.replace('=', ''),
    isImmediate: word.startsWith('='),
  }));
  const formula = findFormula(
    op,
    inputs.map((input) => input.dtype),
    dtype,
  );
  if (!formula) return undefined;

  const s = new ShaderBuilder();
  s.declare(FLOAT_HELPERS + MATH_HELPERS);
  s.output('store', dtype);
  const setting = s.parameter();
  const starts = inputs.map(({ name }) => `var ${name}At = ${s.parameter()};`);
  const loads = inputs.map(({ name, dtype, isImmediate }) => {
    if (isImmediate) return `let ${name} = bitcast<${wgslType(dtype).type}>(${name}At);`;
    s.input(`${name}Load`, dtype);
    return `let ${name} = ${name}Load(${name}At);`;
  });
  return s.forEachItem(`
    let setting = bitcast<f32>(${setting});
    ${starts.join('\n')}
    ${s.walk(
      Number(rank),
      'id',
      inputs.map(({ name }) => `${name}At`),
    )}
    ${loads.join('\n')}
    store(id, ${formula});`);
}
