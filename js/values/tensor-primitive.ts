// What a tensor stands for where JavaScript wants a number, or JSON.

import { invalidArgument } from '../base/errors.js';
import { isComplex } from '../base/plain-value.js';
import type { NestedElements } from './tensor-decode.js';
import type { Tensor } from './tensor.js';

const fitsNumber = (value: bigint) => Number.isSafeInteger(Number(value));

/** The one element of a real or bool tensor. A 64-bit integer is a bigint only if it must be. */
export function onlyElement(tensor: Tensor): number | bigint | boolean {
  const { dtype } = tensor;
  // Reading a symbolic tensor throws a better error.
  if (!tensor.isSymbolic && (tensor.size !== 1 || !/float|int|bool/.test(dtype))) {
    throw invalidArgument(
      `A ${dtype} tensor of shape [${tensor.shape}] is not one number. Compute with ops such as ` +
        'tl.add() and tl.greater(), read it with array(), or print it with String()',
    );
  }
  const [value] = tensor.data() as ArrayLike<number | bigint> & Iterable<number | bigint>;
  if (dtype === 'bool') return value !== 0;
  return typeof value === 'bigint' && fitsNumber(value) ? Number(value) : value;
}

/** See `Tensor.toJSON`. `shorten` is given each finite number. */
export function jsonElements(
  elements: NestedElements,
  shorten = (value: number) => value,
): unknown {
  const write = (item: NestedElements): unknown => {
    if (Array.isArray(item)) return item.map(write);
    if (typeof item === 'bigint') return fitsNumber(item) ? Number(item) : String(item);
    if (typeof item === 'number') return Number.isFinite(item) ? shorten(item) : String(item);
    return isComplex(item) ? { re: write(item.re), im: write(item.im) } : item;
  };
  return write(elements);
}
