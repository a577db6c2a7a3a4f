// All of `keras.ops` that is supported, by the names of Keras's classes.

import type { Definition } from '../definition.js';
import { ACTIVATIONS, OWN_ACTIVATIONS } from './activations.js';
import { ARITHMETIC } from './arithmetic.js';
import { CORE } from './core.js';
import { FUNCTIONS } from './functions.js';
import { IMAGES } from './images.js';
import { INDEXING } from './indexing.js';
import { LOGIC } from './logic.js';
import { MATH } from './math.js';
import { DIAGONALS, LINALG } from './matrices.js';
import { NN } from './nn.js';
import { PRODUCTS } from './products.js';
import { EINOPS } from './rearrange.js';
import { REDUCTIONS } from './reductions.js';
import { SHAPES } from './shapes.js';
import { SORTING } from './sorting.js';
import { WINDOWS } from './windows.js';

/** By the module of `keras.src` that has them. */
const MODULES = {
  'ops.numpy': {
    ...ARITHMETIC,
    ...FUNCTIONS,
    ...LOGIC,
    ...REDUCTIONS,
    ...SHAPES,
    ...INDEXING,
    ...PRODUCTS,
    ...DIAGONALS,
    ...SORTING,
  },
  'ops.nn': { ...ACTIVATIONS, ...NN, ...WINDOWS },
  'ops.core': CORE,
  'ops.math': MATH,
  'ops.linalg': LINALG,
  'ops.image': IMAGES,
  'ops.einops': EINOPS,
  'activations.activations': OWN_ACTIVATIONS,
};

type Modules = typeof MODULES;

export type KerasOps = {
  [Module in keyof Modules]: (ops: Modules[Module]) => void;
}[keyof Modules] extends (all: infer Intersection) => void
  ? Intersection
  : never;

export interface KerasOp extends Definition {
  readonly className: string;
  readonly module: string;
}

export const listKerasOps = (): KerasOp[] =>
  Object.entries<Record<string, Definition>>(MODULES).flatMap(([module, ops]) =>
    Object.entries(ops).map(([className, op]) => ({
      ...op,
      className,
      module: `keras.src.${module}`,
    })),
  );

let byClass: Map<string, KerasOp> | undefined;

export const findKerasOp = (className: string): KerasOp | undefined =>
  (byClass ??= new Map(listKerasOps().map((op) => [op.className, op]))).get(className);
