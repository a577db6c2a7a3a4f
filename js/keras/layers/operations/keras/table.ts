// All of `keras.ops` that is supported, by the names of Keras's classes.

import type { Definition } from '../definition.js';
import { ARITHMETIC } from './arithmetic.js';
import { CORE } from './core.js';
import { INDEXING } from './indexing.js';
import { FUNCTIONS } from './functions.js';
import { LOGIC } from './logic.js';
import { REDUCTIONS } from './reductions.js';
import { SHAPES } from './shapes.js';

/** By the module of `keras.src` that has them. */
const MODULES = {
  'ops.numpy': { ...ARITHMETIC, ...FUNCTIONS, ...LOGIC, ...REDUCTIONS, ...SHAPES, ...INDEXING },
  'ops.core': CORE,
};

export interface KerasOp extends Definition {
  readonly className: string;
  readonly module: string;
}

export function findKerasOp(className: string): KerasOp | undefined {
  for (const [module, ops] of Object.entries<Record<string, Definition>>(MODULES)) {
    if (!Object.hasOwn(ops, className)) continue;
    return { ...ops[className], className, module: `keras.src.${module}` };
  }
  return undefined;
}
