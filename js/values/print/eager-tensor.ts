// An eager tensor as TensorFlow's `str(tensor)` gives it.

import type { DType } from '../../base/dtype.js';
import { FLOAT16, FLOAT32, FLOAT64, type FloatFormat } from './digits.js';
import {
  formatBFloat16,
  formatComplexes,
  formatComplexScalar,
  formatFloats,
  formatFloatScalar,
  longest,
} from './floats.js';
import { layOutArray } from './layout.js';

/** Row-major values: numbers for half types, two for each complex element, bytes for a string. */
export type Elements = ArrayLike<number> | ArrayLike<bigint> | ArrayLike<Uint8Array>;

interface ElementPrinter {
  scalar(): string;
  array(indices: number[]): string[];
}

const ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\' };

// As Python's `repr` of bytes.
function formatBytes(bytes: Uint8Array): string {
  const characters = Array.from(bytes, (byte) => String.fromCharCode(byte));
  const quote = characters.includes("'") && !characters.includes('"') ? '"' : "'";
  const escaped = characters.map((character, i) => {
    if (character === quote) return `\\${quote}`;
    const isPrintable = character >= ' ' && character <= '~';
    const hex = `\\x${bytes[i].toString(16).padStart(2, '0')}`;
    return ESCAPES[character] ?? (isPrintable ? character : hex);
  });
  return `b${quote}${escaped.join('')}${quote}`;
}

// Elements whose text does not depend on the others, but for being padded to `widthOf` them all.
function plainPrinter(
  textAt: (index: number) => string,
  widthOf: (texts: string[]) => number = () => 0,
): ElementPrinter {
  return {
    scalar: () => textAt(0),
    array(indices) {
      const texts = indices.map(textAt);
      const width = widthOf(texts);
      return texts.map((text) => text.padStart(width));
    },
  };
}

function floatPrinter(values: ArrayLike<number>, format: FloatFormat): ElementPrinter {
  const at = (index: number) => values[index];
  return {
    scalar: () => formatFloatScalar(at(0), format),
    array: (indices) => formatFloats(indices.map(at), format),
  };
}

function complexPrinter(values: ArrayLike<number>, format: FloatFormat): ElementPrinter {
  const real = (index: number) => values[2 * index];
  const imaginary = (index: number) => values[2 * index + 1];
  return {
    scalar: () => formatComplexScalar(real(0), imaginary(0), format),
    array: (indices) => formatComplexes(indices.map(real), indices.map(imaginary), format),
  };
}

function printerFor(dtype: DType, elements: Elements): ElementPrinter {
  const numbers = elements as ArrayLike<number>;
  switch (dtype) {
    case 'float16':
      return floatPrinter(numbers, FLOAT16);
    case 'float32':
      return floatPrinter(numbers, FLOAT32);
    case 'float64':
      return floatPrinter(numbers, FLOAT64);
    case 'complex64':
      return complexPrinter(numbers, FLOAT32);
    case 'complex128':
      return complexPrinter(numbers, FLOAT64);
    case 'bfloat16':
      return plainPrinter((i) => formatBFloat16(numbers[i]));
    case 'string':
      return plainPrinter((i) => formatBytes(elements[i] as Uint8Array));
    case 'bool':
      return plainPrinter(
        (i) => (numbers[i] ? 'True' : 'False'),
        () => 'False'.length,
      );
    default:
      return plainPrinter((i) => String(elements[i]), longest);
  }
}

function formatValue(dtype: DType, shape: readonly number[], elements: Elements): string {
  const printer = printerFor(dtype, elements);
  return shape.length === 0 ? printer.scalar() : layOutArray(shape, printer.array);
}

/** `tf.Tensor([1 2], shape=(2,), dtype=int32)`. `elements` is absent if they cannot be read. */
export function formatEagerTensor(
  dtype: DType,
  shape: readonly number[],
  elements: Elements | undefined,
): string {
  const value = elements ? formatValue(dtype, shape, elements) : '<unprintable>';
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  return `tf.Tensor(${value.includes('\n') ? '\n' : ''}${value}, shape=(${tuple}), dtype=${dtype})`;
}
