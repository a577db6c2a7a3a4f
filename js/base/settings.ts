// Checks of the settings of optimizers, schedules, initializers and layers.

import { describeValue, invalidArgument } from './errors.js';

const RANGES = {
  'a finite number': () => true,
  'a positive number': (value: number) => value > 0,
  'at least 0': (value: number) => value >= 0,
  'at most 0': (value: number) => value <= 0,
  'in [0, 1]': (value: number) => value >= 0 && value <= 1,
  'in [0, 1)': (value: number) => value >= 0 && value < 1,
};

/** Throws, naming the setting, unless each of `settings` is a finite number in `range`. */
export function requireSettings(
  range: keyof typeof RANGES,
  settings: Record<string, unknown>,
): void {
  for (const [name, value] of Object.entries(settings)) {
    if (typeof value === 'number' && Number.isFinite(value) && RANGES[range](value)) continue;
    throw invalidArgument(`${name} must be ${range}, but is ${describeValue(value)}`);
  }
}

export function requireChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (choices.includes(value)) return;
  const all = choices.map(describeValue).join(', ');
  throw invalidArgument(`${name} must be one of ${all}, but is ${describeValue(value)}`);
}
