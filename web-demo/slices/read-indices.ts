// Reads a gather's indices, as Python writes them or NumPy prints them.

import { bracketed, expressionIn, itemsOf, partsOf, readInteger } from './python.js';

export type Indices = number | Indices[];

const ARRAY_MAKERS = ['array', 'asarray', 'constant', 'convert_to_tensor', 'tensor'];
const RANGE_MAKERS = ['range', 'arange'];
const KEYWORD_ARGUMENT = /^(dtype|name)\s*=/;
// NumPy prints an array without commas.
const GAP = /(?<=[\d\]])\s+(?=-?\d|\[)|(?<=\])(?=\[)/g;
const MAX_RANGE = 1024;

function readRange(items: string[]): number[] {
  if (items.length === 0 || items.length > 3) {
    throw new Error(`A range takes 1 to 3 numbers, but has ${items.length}.`);
  }
  const numbers = items.map((item) => readInteger(item, 'A start, stop or step'));
  const [start, stop, step = 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  if (step === 0) throw new Error('The step of a range cannot be zero.');
  const length = Math.ceil((stop - start) / step);
  if (length > MAX_RANGE) throw new Error(`Only a range of up to ${MAX_RANGE} can be drawn.`);
  return Array.from({ length }, (_, at) => start + at * step);
}

function read(text: string): Indices {
  if (partsOf(text, ',').length > 1) return itemsOf(text).map(read);
  const list = bracketed(text, '[');
  if (list && !list.name) return itemsOf(list.inside).map(read);

  const call = bracketed(text, '(');
  if (call) {
    const { name, inside } = call;
    if (!name) return inside ? read(inside) : [];
    const items = itemsOf(inside).filter((item) => !KEYWORD_ARGUMENT.test(item));
    if (RANGE_MAKERS.includes(name)) return readRange(items);
    if (ARRAY_MAKERS.includes(name) && items.length === 1) return read(items[0]);
  }
  return readInteger(text, 'An index');
}

export const readIndices = (text: string) => read(expressionIn(text).replace(GAP, ', '));
