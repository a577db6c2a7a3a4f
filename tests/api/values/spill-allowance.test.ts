// When spilling stops, for programs too large to run here.

import { expect, test } from 'vitest';

import { Allowance } from '../../../js/values/spill/allowance.js';

const GIB = 2 ** 30;
const STEP = GIB / 16;

/** The GiB spilled before it stops, if the ArrayBuffers take `totalAt(step)` after so many steps. */
function limit(totalAt: (step: number) => number): number {
  const allowance = new Allowance();
  for (let step = 0; step < 1000; step++) {
    if (!allowance.hasRoom(totalAt(step))) return (step * STEP) / GIB;
    allowance.noteSpilled(STEP);
  }
  return Infinity;
}

const garbage = (step: number) => (step % 4) * STEP;

test('a program that keeps every tensor is stopped, whatever else it holds or drops', () => {
  expect(limit((step) => step * STEP)).toBe(4);
  expect(limit((step) => 8 * GIB + step * STEP)).toBe(4);
  expect(limit((step) => step * STEP + garbage(step))).toBeCloseTo(4, 0);
});

test('one that drops them is not, however much it loads before or meanwhile', () => {
  expect(limit(garbage)).toBe(Infinity);
  for (const start of [0, 1, 500]) {
    expect(limit((step) => (step >= start ? 12 * GIB : 0) + garbage(step))).toBe(Infinity);
  }
});
