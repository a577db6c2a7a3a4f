// The shaders by the names that src/gpu asks for. A variant depends on ranks and types, never on
// sizes, and no word of it comes from a user.

import { clear, copy } from './copy.js';
import { check, gather, merge, sort, unique } from './indices.js';
import { map } from './map.js';
import { matmul } from './matmul.js';
import { extreme, reduce, softmax } from './reduce.js';
import type { Shader } from './shader.js';
import { update } from './update.js';

const GENERATORS: Record<string, (...words: string[]) => Shader | undefined> = {
  check,
  clear,
  copy,
  extreme,
  gather,
  map,
  matmul,
  merge,
  reduce,
  softmax,
  sort,
  unique,
  update,
};

/** Absent if there is no such variant. */
export function generateShader(description: string): Shader | undefined {
  const [name, ...words] = description.split(' ');
  return GENERATORS[name](...words);
}
