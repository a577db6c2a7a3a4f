// The shader for each command of src/gpu/commands.mjs. A variant depends on ranks and types, never
// on sizes, and no word of it comes from a user.

import { handle } from '../../generated/gpu-commands.js';
import { CommandReader } from './command-reader.js';
import { clear, copy } from './copy.js';
import { expression } from './expression.js';
import { findFormula } from './formulas.js';
import { check, gather, merge, sort, unique } from './indices.js';
import { matmul } from './matmul.js';
import { extreme, findReducer, reduce, softmax } from './reduce.js';
import type { Program, Shader } from './shader.js';
import { denseUpdate, findRule, sparseUpdate } from './update.js';

/** For a command's key, its shader, or false if there is no such variant. For a query, the answer. */
export function generateShader(key: Uint8Array): Shader | boolean {
  const reader = new CommandReader(key);
  const program = handle<Program | undefined>(reader, {
    check,
    clear,
    copy,
    denseUpdate,
    expression,
    extreme,
    gather,
    matmul,
    merge,
    reduce,
    softmax,
    sort,
    sparseUpdate,
    unique,
    formula: ({ op, inputs, output }) => findFormula(op, inputs, output) !== undefined,
    reducer: ({ op, dtype }) => findReducer(op, dtype) !== undefined,
    rule: ({ name, dtype }) => findRule(name, dtype) !== undefined,
  });
  return typeof program === 'object' ? { ...program, writes: reader.isWritten } : Boolean(program);
}
