// What is done to a product's sums on their way to memory.

import type { Elementwise } from '../../../generated/gpu-commands.js';
import { declareElementwise } from '../expression.js';
import type { ShaderBuilder, Width } from '../shader.js';

/** Declares `epilogue(index, sums)` for the result's elements from `index` on. */
export function declareEpilogue(s: ShaderBuilder, stages: Elementwise[], width: Width): boolean {
  const type = width === 1 ? 'f32' : 'vec4f';
  const value = stages.reduce((sums, _, i) => `stage${i}(index, ${sums})`, 'sums');
  s.declare(`fn epilogue(index: u32, sums: ${type}) -> ${type} { return ${value}; }`);
  return stages.every((stage, i) => declareElementwise(s, `stage${i}`, stage, width));
}
