// A list that may be very long, shown a part at a time.

import type { ComponentChild } from 'preact';
import { useState } from 'preact/hooks';

import { formatCount } from './format.js';

const STEP = 50;

interface FirstFewProps<T> {
  items: readonly T[];
  /** How many are shown at first. */
  count: number;
  /** What they are, in the plural. */
  noun: string;
  render(item: T): ComponentChild;
}

export function FirstFew<T>({ items, noun, render, ...first }: FirstFewProps<T>) {
  const [count, setCount] = useState(first.count);
  const rest = items.length - count;
  return (
    <>
      {items.slice(0, count).map(render)}
      {rest > 0 && (
        <button type="button" class="more" onClick={() => setCount(count + STEP)}>
          More {noun} ({formatCount(rest)})
        </button>
      )}
    </>
  );
}
