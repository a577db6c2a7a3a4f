// All that the command line prints goes through here, because a model's names are anyone's text.

import { printable } from '../base/printable.js';
import type { Shape } from '../values/tensor.js';

export function print(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

export function printJson(value: unknown): void {
  print([JSON.stringify(value)]);
}

export const indent = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

/** A heading and its lines after a blank one, or nothing if there are no lines. */
export function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', heading, ...indent(lines)] : [];
}

/** Lines up the cells of `rows`. The first `numRightAligned` columns hold figures. */
export function table(rows: readonly (readonly (string | number)[])[], numRightAligned = 0) {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach(({ length }, column) => (widths[column] = Math.max(widths[column] ?? 0, length)));
  }
  const pad = (cell: string, column: number) =>
    column < numRightAligned ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}

export function shapeText(shape: Shape): string {
  return shape ? `[${shape.map((size) => size ?? '?').join(', ')}]` : 'any shape';
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
