// A value as JSON, which the input fields and the command line read back.

import { shortenSingle } from '../../../js/base/json-elements.js';
import { isNarrowFloat } from '../../../js/base/plain-value.js';
import { sizeOf, type Numbers, type Value } from './value.js';

/** `undefined` for bytes that are not UTF-8. */
export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Without the byte order mark that Windows writes. */
export const textOfFile = (bytes: Uint8Array) => textOf(bytes)?.replace(/^\ufeff/, '');

function printString(bytes: Uint8Array): string {
  const toBase64 = () => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return JSON.stringify(textOf(bytes) ?? { b64: toBase64() });
}

function printElement({ dtype, data }: Value, index: number): string {
  if (Array.isArray(data)) return printString(data[index]);
  if (dtype === 'bool') return String(data[index] !== 0);
  const print = (part: Numbers[number]) => {
    if (typeof part === 'bigint') return String(part);
    if (!Number.isFinite(part)) return `"${part}"`;
    return Object.is(part, -0) ? '-0' : String(isNarrowFloat(dtype) ? shortenSingle(part) : part);
  };
  if (!dtype.startsWith('complex')) return print(data[index]);
  return `{"re": ${print(data[2 * index])}, "im": ${print(data[2 * index + 1])}}`;
}

/** The elements from `start` to `end`, with the brackets around and between them. */
export function printElements(value: Value, start = 0, end = sizeOf(value.shape)): string {
  const { shape } = value;
  if (sizeOf(shape) === 0) return '[]';
  const spans = shape.map((_, axis) => sizeOf(shape.slice(axis)));
  const bracketsAt = (index: number) => spans.filter((span) => index % span === 0).length;
  const parts = [];
  for (let index = start; index < end; index++) {
    const opened = bracketsAt(index);
    if (index > start) parts.push(opened ? `,\n${' '.repeat(shape.length - opened)}` : ', ');
    parts.push('['.repeat(opened) + printElement(value, index) + ']'.repeat(bracketsAt(index + 1)));
  }
  return parts.join('');
}

/** The place of a flat index, such as `[0, 2]`. */
export function printPosition(shape: readonly number[], index: number): string {
  const along = (side: number, axis: number) =>
    Math.floor(index / sizeOf(shape.slice(axis + 1))) % side;
  return `[${shape.map(along).join(', ')}]`;
}
