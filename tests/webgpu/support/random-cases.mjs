// Runs random cases of ops on both devices.
import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { Dice } from '../../api/support/random-graph.js';
import { expectSameValues } from './compare.mjs';

/** TENSORLOOM_GPU_ROUNDS=300 searches more widely than the few rounds that a test asks for. */
const ROUNDS = Number(process.env.TENSORLOOM_GPU_ROUNDS ?? 0);

/** An operand that goes to the device under test. Other operands stay on the CPU. */
class Placed {
  constructor(whole, skipped) {
    this.on = (device) => whole.to(device).slice(`${skipped}`);
  }
}

export class Cases extends Dice {
  between(low, high) {
    return low + this.below(high - low + 1);
  }

  list(length, make) {
    return Array.from({ length }, (_, i) => make(i));
  }

  /** Some are views that start inside a buffer. */
  operand(shape, element = () => this.between(-500, 500) / 128, dtype = 'float32') {
    const skipped = this.below(2);
    const whole = [skipped + 1, ...shape];
    const size = whole.reduce((a, b) => a * b);
    return new Placed(
      tl.cast(tl.tensor(this.list(size, element), { shape: whole }), dtype),
      skipped,
    );
  }

  /** Whole numbers, so that any dtype holds them. */
  counts(shape, dtype) {
    return this.operand(shape, () => this.between(1, 120), dtype);
  }

  /** Few distinct values, so that there are ties, and some that are not finite. */
  awkward(shape) {
    const values = [-2, -1, 0, 1, 1, 2, 2, 1e-40, NaN, Infinity, -Infinity];
    return this.operand(shape, () => this.pick(values));
  }

  given(tensor) {
    return new Placed(tl.expandDims(tensor, 0), 0);
  }
}

export function runOn(device, op, operands) {
  const place = (value) => {
    if (Array.isArray(value)) return value.map(place);
    return value instanceof Placed ? value.on(device) : value;
  };
  const entries = Object.entries(operands).map(([name, value]) => [name, place(value)]);
  const results = tl.rawOps[op](Object.fromEntries(entries));
  return results instanceof tl.Tensor ? [results] : Object.values(results);
}

let numSearches = 0;

/** `make` gives an op's name and its operands. Half of the cases must give some elements. */
export async function expectSameOnGpu(rounds, make) {
  let filled = 0;
  rounds = Math.max(rounds, ROUNDS);
  const dice = new Cases(++numSearches);
  for (let round = 0; round < rounds; round++) {
    const [expected, actual] = tl.tidy(() => {
      const [op, operands] = make(dice, round);
      return ['cpu', 'webgpu'].map((device) => runOn(device, op, operands));
    });
    for (const [i, result] of actual.entries()) {
      expect(result.device).toBe('webgpu');
      await expectSameValues(result, expected[i]).catch((error) => {
        error.message = `Round ${round}: ${error.message}`;
        throw error;
      });
    }
    if (expected[0].size > 0) filled++;
    tl.dispose([expected, actual]);
  }
  expect(filled).toBeGreaterThanOrEqual(rounds / 2);
}
