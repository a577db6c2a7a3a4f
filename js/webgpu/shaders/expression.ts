// An element-wise op or a tree of them, over operands that broadcast.

import type { ExpressionCommand } from '../../generated/gpu-commands.js';
import { wgslType } from './elements.js';
import { ShaderBuilder, walk, type Program } from './shader.js';
import { declareTerms } from './terms.js';

export function expression(command: ExpressionCommand): Program | undefined {
  const { terms, operands, buffers } = command;
  const s = new ShaderBuilder();
  const dtypes = operands.map(({ dtype }) => dtype);
  if (!declareTerms(s, 'evaluate', dtypes, terms)) return undefined;
  s.output('store', { ...command.result, element: terms.at(-1)!.dtype });

  const walked = operands.filter(({ isImmediate }) => !isImmediate);
  const offsets = walked.map((_, i) => `at${i}`);
  for (const { buffer, dtype } of walked) {
    s.input(`load${buffer}`, { ...buffers[buffer], element: dtype });
  }
  const values = operands.map((operand) =>
    operand.isImmediate
      ? `bitcast<${wgslType(operand.dtype).type}>(${operand.start})`
      : `load${operand.buffer}(${offsets[walked.indexOf(operand)]})`,
  );
  return s.forEachItem(`
    ${walked.map(({ start }, i) => `var ${offsets[i]} = ${start};`).join('\n')}
    ${walk(command.axes, 'id', offsets)}
    store(id, evaluate(${values.join(', ')}));`);
}
