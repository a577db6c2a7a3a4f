// An element-wise op or a tree of them, over operands that broadcast.

import type { DType } from '../../base/dtype.js';
import type { Elementwise, ExpressionCommand, Operand } from '../../generated/gpu-commands.js';
import { wgslType } from './elements.js';
import { LANES, vectorOf, walk, type Program, type ShaderBuilder, type Width } from './shader.js';
import { declareTerms } from './terms.js';

const typeOf = (dtype: DType, width: number) => vectorOf(wgslType(dtype).type, width);

function immediate({ dtype, start }: Operand): string {
  const { type, bits, unpack } = wgslType(dtype);
  return bits < 32 ? unpack(start, '0') : `bitcast<${type}>(${start})`;
}

/** `statements` load the operands at `index`. Then `inLane` gives their values at one of its elements. */
export function loadOperands(
  s: ShaderBuilder,
  name: string,
  tree: Elementwise,
): { statements: string; inLane(lane: number): string[] } {
  const { operands, buffers, axes } = tree;
  const loaded = operands.filter(({ isComputed, isImmediate }) => !isComputed && !isImmediate);
  const offsets = loaded.map((_, i) => `at${i}`);
  const loads = loaded.map(({ buffer, dtype, isVector }, i) => {
    s.input(`${name}Load${buffer}`, { ...buffers[buffer], element: dtype }, isVector ? 4 : 1);
    return isVector ? `let vector${i} = ${name}Load${buffer}(at${i});` : '';
  });
  const inLane = (lane: number) =>
    operands.map((operand, number) => {
      const i = loaded.indexOf(operand);
      if (operand.isComputed) return `given${number}${tree.width === 1 ? '' : `[${lane}]`}`;
      if (operand.isImmediate) return immediate(operand);
      if (operand.isVector) return `vector${i}[${lane}]`;
      const step = lane === 0 ? '' : ` + ${lane} * ${axes.at(-1)!.strides[i]}`;
      return `${name}Load${operand.buffer}(at${i}${step})`;
    });
  const statements = `
    ${loaded.map(({ start }, i) => `var at${i} = ${start};`).join('\n')}
    ${walk(axes, 'index', offsets)}
    ${loads.join('\n')}`;
  return { statements, inLane };
}

/** The body of a function that evaluates the tree at `index`, `tree.width` elements at a time. */
function evaluation(s: ShaderBuilder, name: string, tree: Elementwise, type: string): string {
  const loads = loadOperands(s, name, tree);
  const inLane = (lane: number) => `${name}Terms(${loads.inLane(lane).join(', ')})`;
  return `${loads.statements} return ${type}(${LANES.slice(0, tree.width).map(inLane).join(', ')});`;
}

/**
 * Declares `name(index, computed...)`: the tree's value at the element numbered `index`, given the
 * operands that the shader computes. With a width of 4, which the tree's own may not exceed, these
 * are vectors of neighbours and `index` is a multiple of 4. A tree with no terms gives its last
 * operand. False if a term has no formula.
 */
export function declareElementwise(
  s: ShaderBuilder,
  name: string,
  tree: Elementwise,
  width: Width,
): boolean {
  const { terms, operands } = tree;
  const dtypes = operands.map(({ dtype }) => dtype);
  if (!declareTerms(s, `${name}Terms`, dtypes, terms)) return false;
  const { dtype } = terms.at(-1) ?? operands.at(-1)!;
  const computed = [...operands.keys()].filter((number) => operands[number].isComputed);
  const declare = (as: string, lanes: number, body: string) => {
    const given = computed.map((number) => `, given${number}: ${typeOf(dtypes[number], lanes)}`);
    s.declare(`fn ${as}(index: u32${given.join('')}) -> ${typeOf(dtype, lanes)} { ${body} }`);
  };
  const body = evaluation(s, name, tree, typeOf(dtype, tree.width));
  declare(tree.width === width ? name : `${name}One`, tree.width, body);
  if (tree.width === width) return true;
  const inLane = (lane: number) =>
    `${name}One(index + ${lane}${computed.map((number) => `, given${number}[${lane}]`).join('')})`;
  declare(name, width, `return vec4(${LANES.map(inLane).join(', ')});`);
  return true;
}

export function expression(
  { tree, result }: ExpressionCommand,
  s: ShaderBuilder,
): Program | undefined {
  const width = tree.width as Width;
  if (!declareElementwise(s, 'evaluate', tree, width)) return undefined;
  s.output('store', { ...result, element: tree.terms.at(-1)!.dtype }, width);
  return s.forEachItem(`store(id * ${width}, evaluate(id * ${width}));`);
}
