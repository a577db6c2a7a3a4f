// The ways in which many elements make one.

import type { DType } from '../../../base/dtype.js';
import type { ReducerQuery } from '../../../generated/gpu-commands.js';
import { isFloat } from '../formulas.js';

/** WGSL expressions for partial results of one `type`. */
export interface Reducer {
  type: string;
  /** That of no elements. */
  start: string;
  /** That of the element `x`, which is number `place`. */
  of(x: string, place: string): string;
  /** Of the two called `a` and `b`, in either order. */
  combined: string;
  /** The result, from the partial one of all `count` elements. */
  finish(total: string, count: string): string;
}

const plain = (type: string, start: string, combined: string): Reducer => ({
  type,
  start,
  of: (x) => `${type}(${x})`,
  combined,
  finish: (total) => total,
});

const logical = (start: string, combined: string): Reducer => ({
  ...plain('u32', start, combined),
  finish: (total) => `(${total} != 0)`,
});

/** Finds the first of the elements whose i32 `rank` is highest. */
const extreme = (rank: (x: string) => string): Reducer => ({
  type: 'vec2i',
  start: 'vec2i(-2147483648, 2147483647)',
  of: (x, place) => `vec2i(${rank(x)}, i32(${place}))`,
  combined: 'select(a, b, select(b.x > a.x, b.y < a.y, a.x == b.x))',
  finish: (total) => `${total}.y`,
});

// As on the CPU, a NaN and an infinity at the losing end rank with the last finite number.
const floatExtreme = (sign: string) =>
  extreme((x) => `select(max(${sign}ordinalOf(${x}), -0x7f7fffff), -0x7f7fffff, isNan(${x}))`);

const FLOAT_REDUCERS: Record<string, Reducer> = {
  Sum: plain('f32', '0f', 'a + b'),
  Mean: {
    ...plain('f32', '0f', 'a + b'),
    finish: (sum, count) => `quotientOf(${sum}, f32(${count}))`,
  },
  Prod: plain('f32', '1f', 'a * b'),
  Max: plain('f32', 'negated(infinity())', 'larger(a, b)'),
  Min: plain('f32', 'infinity()', 'smaller(a, b)'),
  ArgMax: floatExtreme(''),
  ArgMin: floatExtreme('-'),
};

const INTEGER_EXTREMES = {
  ArgMax: extreme((x) => `i32(${x})`),
  ArgMin: extreme((x) => `~i32(${x})`),
};

const REDUCERS: Record<string, Record<string, Reducer> | undefined> = {
  int32: {
    Sum: plain('i32', '0i', 'a + b'),
    Prod: plain('i32', '1i', 'a * b'),
    Max: plain('i32', 'i32(-2147483648)', 'max(a, b)'),
    Min: plain('i32', '2147483647i', 'min(a, b)'),
    ...INTEGER_EXTREMES,
  },
  bool: { All: logical('1u', 'a & b'), Any: logical('0u', 'a | b'), ...INTEGER_EXTREMES },
};

export function findReducer(op: string, dtype: DType): Reducer | undefined {
  return (isFloat(dtype) ? FLOAT_REDUCERS : REDUCERS[dtype])?.[op];
}

export function reducer({ op, dtype }: ReducerQuery): boolean {
  return findReducer(op, dtype) !== undefined;
}
