// The shader for each command of src/gpu/commands. A variant depends on ranks, types and tilings,
// never on sizes, and no word of it comes from a user.

import { handle } from '../../generated/gpu-commands.js';
import { CommandReader } from './command-reader.js';
import { expression } from './expression.js';
import { findFormula } from './formulas.js';
import { check, gather, merge, sort, unique } from './indices.js';
import * as moves from './moves/index.js';
import * as products from './products/index.js';
import * as reductions from './reductions/index.js';
import { ShaderBuilder, type Features, type Program, type Shader } from './shader.js';
import { denseUpdate, findRule, sparseUpdate } from './update.js';
import * as windows from './windows/index.js';

/**
 * For a command's key, its shader, or false if there is no such variant. For a query, the answer.
 * The features change a shader's code, but never whether there is one.
 */
export function generateShader(key: Uint8Array, features: Features): Shader | boolean {
  const reader = new CommandReader(key);
  const program = handle<ShaderBuilder, Program | undefined>(reader, new ShaderBuilder(features), {
    ...moves,
    ...products,
    ...reductions,
    ...windows,
    check,
    denseUpdate,
    expression,
    gather,
    merge,
    sort,
    sparseUpdate,
    unique,
    formula: ({ op, inputs, output }) => findFormula(op, inputs, output) !== undefined,
    rule: ({ name, dtype }) => findRule(name, dtype) !== undefined,
  });
  return typeof program === 'object' ? { ...program, writes: reader.isWritten } : Boolean(program);
}
