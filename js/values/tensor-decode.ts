// Copies an eager tensor's elements out to JavaScript.

import { checked, core } from '../wasm/module.js';
import { Reply } from './wire.js';
import { dtypeToEnum } from '../base/dtype.js';
import { invalidArgument, OpError } from '../base/errors.js';
import type { Element } from '../base/plain-value.js';
import type { Published } from '../base/published.js';
import type { Elements } from './print/eager-tensor.js';
import type { Tensor } from './tensor.js';
import { isHalf, layoutOf, viewBytes, type TypedArray } from '../base/typed-arrays.js';

/** A tensor's elements, flat. */
export type TensorData = Exclude<TypedArray, Uint8ClampedArray> | string[];

/** A tensor's elements in nested arrays, or a scalar's one element. */
export type NestedElements = Element | NestedElements[];

/* eslint-disable @typescript-eslint/no-explicit-any -- Only a run tells the dtype and the rank. */

/** What `data()` gives unless its type is named: `TensorData`, whose elements may be of any type. */
export type SomeData = Published<
  Pick<any[], typeof Symbol.iterator | 'indexOf' | 'includes' | 'reduce'> &
    ArrayLike<any> &
    TensorData,
  TensorData
>;

/** What `array()` gives unless its type is named. Like `JSON.parse`'s result, it may be anything. */
export type SomeElements = Published<any, NestedElements>;

/** The same for `item()`. */
export type SomeElement = Published<any, Element>;

/* eslint-enable @typescript-eslint/no-explicit-any */

// An empty tensor costs nothing, yet its shape can ask for any number of empty arrays.
const MAX_EMPTY_ARRAYS = 2 ** 24;

/** The elements in place. The view lasts until the next call into the core. */
function viewItems(tensor: Tensor): TypedArray {
  const spilled = tensor.spilledElements;
  const address = spilled?.byteOffset ?? checked(core()._tl_elements(tensor.handle)) >>> 0;
  const { ArrayType, parts } = layoutOf(tensor.dtype);
  const length = tensor.size! * parts;
  return new ArrayType((spilled ?? core().HEAPU8).buffer, length === 0 ? 0 : address, length);
}

function readStrings(tensor: Tensor): Uint8Array[] {
  const reply = new Reply(core()._tl_strings(tensor.handle));
  return reply.list(() => reply.bytes());
}

/** See `Tensor.readBytes`. */
export function readBytes(tensor: Tensor): Uint8Array | Uint8Array[] {
  if (tensor.dtype === 'string') return readStrings(tensor);
  return new Uint8Array(viewBytes(viewItems(tensor))!);
}

/** See `Tensor.data`. */
export function readData(tensor: Tensor): TensorData {
  const { dtype } = tensor;
  if (dtype === 'string') {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    return readStrings(tensor).map((bytes) => decoder.decode(bytes));
  }
  // Unlike `slice`, a constructor does not first fill the new array with zeros.
  if (!isHalf(dtype)) return new (layoutOf(dtype).ArrayType)(viewItems(tensor)) as TensorData;
  const wide = new Reply(core()._tl_cast(tensor.handle, dtypeToEnum('float32'))).tensor();
  try {
    return readData(wide);
  } finally {
    wide.dispose();
  }
}

/** The elements for printing, in place where they can be. Absent for a handle, or on the GPU. */
export function viewElements(tensor: Tensor): Elements | undefined {
  const { dtype } = tensor;
  if (dtype === 'resource' || dtype === 'variant' || tensor.device !== 'cpu') return undefined;
  if (dtype === 'string') return readStrings(tensor);
  return isHalf(dtype) ? (readData(tensor) as Float32Array) : viewItems(tensor);
}

function elementReader(tensor: Tensor): (index: number) => Element {
  const data = readData(tensor);
  if (tensor.dtype === 'bool') return (index) => data[index] !== 0;
  if (!tensor.dtype.startsWith('complex')) return (index) => data[index];
  return (index) => ({ re: data[2 * index] as number, im: data[2 * index + 1] as number });
}

/** See `Tensor.item`. */
export function readItem(tensor: Tensor): Element {
  // Reading a symbolic tensor throws a better error.
  if (tensor.isSymbolic || tensor.size === 1) return elementReader(tensor)(0);
  throw invalidArgument(
    `item() needs a tensor of one element, but this one has shape [${tensor.shape}]. ` +
      'Read it with array() or data()',
  );
}

/** See `Tensor.array`. */
export function readArray(tensor: Tensor): NestedElements {
  const elementAt = elementReader(tensor);
  const dims = tensor.shape as number[];
  const outerDims = dims.slice(0, Math.max(dims.indexOf(0), 0));
  if (outerDims.reduce((count, size) => count * size, 1) > MAX_EMPTY_ARRAYS) {
    throw new OpError('RESOURCE_EXHAUSTED', `Shape [${dims}] is too large for nested arrays`);
  }
  let next = 0;
  const nest = (axis: number): NestedElements => {
    if (axis === dims.length) return elementAt(next++);
    const items: NestedElements[] = [];
    for (let i = 0; i < dims[axis]; i++) items.push(nest(axis + 1));
    return items;
  };
  return nest(0);
}
