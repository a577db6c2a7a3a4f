// A tensor as a grid of cells: a matrix for its last two dimensions, and rows of those for the rest.

import type { ComponentChild } from 'preact';

import { formatShape } from '../shared/format.js';

interface CellsProps {
  label: string;
  shape: readonly number[];
  values: readonly number[];
  /** For each value that is lit, how far along the result it first comes, from 0 to 1. */
  lit: ReadonlyMap<number, number>;
  pointed?: number;
  onPoint(value?: number): void;
}

export function Cells({ label, shape, values, lit, pointed, onPoint }: CellsProps) {
  const cell = (value: number) => (
    <span
      class={`cell${lit.has(value) ? ' lit' : ''}${value === pointed ? ' pointed' : ''}`}
      style={{ '--order': lit.get(value) ?? 0 }}
      onPointerEnter={() => onPoint(value)}
    >
      {value}
    </span>
  );
  const block = (index: number[], part: readonly number[]): ComponentChild => {
    const sides = shape.slice(index.length);
    if (sides.length <= 2) {
      return (
        <div class="matrix">
          {index.length > 0 && <small>[{index.join(', ')}]</small>}
          <div style={{ '--columns': sides.at(-1) ?? 1 }}>{part.map(cell)}</div>
        </div>
      );
    }
    const size = part.length / sides[0];
    const blocks = Array.from({ length: sides[0] }, (_, at) =>
      block([...index, at], part.slice(at * size, (at + 1) * size)),
    );
    return <div class="blocks">{blocks}</div>;
  };

  return (
    <section class="cells" aria-label={label} onPointerLeave={() => onPoint()}>
      <h2>
        {label} <span class="tag">{formatShape(shape)}</span>
      </h2>
      {values.length > 0 ? block([], values) : <p class="empty">No cells.</p>}
    </section>
  );
}
