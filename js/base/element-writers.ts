// Stores JavaScript's values as elements of a dtype, and refuses those that do not fit.

import type { DType } from './dtype.js';
import { describeValue, invalidArgument } from './errors.js';
import { isComplex } from './plain-value.js';
import { dtypeOfArray, type TypedArray } from './typed-arrays.js';

type Row = ArrayLike<unknown>;

/** Writes `row` from element `start` on. Returns the index of a value that does not fit, or -1. */
type RowWriter = (row: Row, items: TypedArray, start: number) => number;

const toNumber = (value: unknown) => (typeof value === 'bigint' ? Number(value) : value);

/** Whether `value` is a number that does not become infinite, as those from `limit` up do. */
function isRealBelow(value: unknown, limit: number): value is number {
  return typeof value === 'number' && (Math.abs(value) < limit || !Number.isFinite(value));
}

function floatWriter(limit: number): RowWriter {
  return (row, items, start) => {
    for (let i = 0; i < row.length; i++) {
      const value = toNumber(row[i]);
      if (!isRealBelow(value, limit)) return i;
      items[start + i] = value;
    }
    return -1;
  };
}

function complexWriter(limit: number): RowWriter {
  return (row, items, start) => {
    for (let i = 0; i < row.length; i++) {
      const value = row[i];
      const [re, im] = isComplex(value) ? [value.re, value.im] : [toNumber(value), 0];
      if (!isRealBelow(re, limit) || !isRealBelow(im, limit)) return i;
      items[2 * (start + i)] = re;
      items[2 * (start + i) + 1] = im;
    }
    return -1;
  };
}

// An integer fits if it reads back unchanged.
const writeIntegers: RowWriter = (row, items, start) => {
  for (let i = 0; i < row.length; i++) {
    const value = toNumber(row[i]);
    if (typeof value !== 'number') return i;
    items[start + i] = value;
    if (items[start + i] !== value) return i;
  }
  return -1;
};

const writeBigIntegers: RowWriter = (row, items, start) => {
  for (let i = 0; i < row.length; i++) {
    const value = Number.isInteger(row[i]) ? BigInt(row[i] as number) : row[i];
    if (typeof value !== 'bigint') return i;
    items[start + i] = value;
    if (items[start + i] !== value) return i;
  }
  return -1;
};

const writeBools: RowWriter = (row, items, start) => {
  for (let i = 0; i < row.length; i++) {
    const value = row[i];
    if (typeof value !== 'boolean' && value !== 0 && value !== 1) return i;
    items[start + i] = Number(value);
  }
  return -1;
};

// Halfway between the largest finite value and the next power of two.
const FLOAT32_LIMIT = 2 ** 128 - 2 ** 103;

const WRITERS = new Map<DType, RowWriter>([
  ['float16', floatWriter(2 ** 16 - 2 ** 4)],
  ['bfloat16', floatWriter(2 ** 128 - 2 ** 119)],
  ['float32', floatWriter(FLOAT32_LIMIT)],
  ['float64', floatWriter(Infinity)],
  ['complex64', complexWriter(FLOAT32_LIMIT)],
  ['complex128', complexWriter(Infinity)],
  ['int64', writeBigIntegers],
  ['uint64', writeBigIntegers],
  ['bool', writeBools],
]);

/** Writes rows of one length into `items`, which for a half type is a `Float32Array`. */
export function writeElements(rows: Row[], dtype: DType, items: TypedArray, what: string): void {
  const write = WRITERS.get(dtype) ?? writeIntegers;
  let start = 0;
  for (const row of rows) {
    if (dtypeOfArray(row) === dtype) {
      items.set(row as never, start);
    } else {
      const misfit = write(row, items, start);
      if (misfit >= 0) {
        const hint = Array.isArray(row[misfit]) ? '; the arrays are ragged' : '';
        throw invalidArgument(
          `${what}: cannot convert ${describeValue(row[misfit])} to ${dtype}${hint}`,
        );
      }
    }
    start += row.length;
  }
}
