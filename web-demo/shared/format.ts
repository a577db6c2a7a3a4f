// Numbers and shapes as people read them, and shapes as they type them.

import type { DType, Shape } from 'tensorloom';

import { parseExactJson } from '../../js/base/exact-json.js';

export const formatCount = (count: number) => Math.round(count).toLocaleString('en');

export const plural = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatTime(milliseconds: number): string {
  if (milliseconds < 0.001) return '<1 µs';
  if (milliseconds < 1) return `${Math.round(milliseconds * 1000)} µs`;
  if (milliseconds < 1000) return `${Number(milliseconds.toPrecision(3))} ms`;
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

const MAX_LINES = 400;

/** Text that is short enough to colour and to read. */
export function abridge(text: string, maxLine = 160): string {
  const lines = text.trimEnd().split('\n');
  const kept = lines
    .slice(0, MAX_LINES)
    .map((line) => (line.length > maxLine ? `${line.slice(0, maxLine)}…` : line));
  if (lines.length > MAX_LINES) kept.push(`… and ${plural(lines.length - MAX_LINES, 'more line')}`);
  return kept.join('\n');
}

export const describeTensor = ({ dtype, shape }: { dtype: DType; shape: Readonly<Shape> }) =>
  `${dtype} ${formatShape(shape)}`;

export function formatShape(shape: Readonly<Shape>): string {
  if (shape === null) return 'any shape';
  return shape.map((size) => size ?? '?').join('×') || 'scalar';
}

// As in `shape=(2, 3)` and `TensorShape([2, 3])`.
const BEFORE_SIZES = /^\s*(shape\s*[=:]\s*)?([\w.]*(Shape|Size))?[\s([]*/;
const AFTER_SIZES = /[\s,)\]]*$/;

export function parseShape(text: string): number[] {
  const list = text.normalize('NFKC').replace(BEFORE_SIZES, '').replace(AFTER_SIZES, '');
  const sizes = list ? list.split(/\s*[,×xX]\s*|\s+/) : [];
  if (sizes.every((size) => /^\d+$/.test(size))) return sizes.map(Number);
  const unknown = sizes.find((size) => /^(None|null|\?|[-−]1)$/.test(size));
  const advice = unknown
    ? `Write a size in place of ${unknown}`
    : 'Write whole numbers, such as 2, 3';
  throw new Error(`“${text}” is not a shape. ${advice}.`);
}

export function parseJson<T>(text: string, what: string): T {
  try {
    return parseExactJson(text) as T;
  } catch (cause) {
    throw new Error(`${what} must be JSON, such as [1, 2]. ${(cause as Error).message}`, { cause });
  }
}
