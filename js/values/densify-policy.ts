// What happens when an op makes a large sparse tensor dense.

import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { formatShape, type Shape } from './tensor.js';

/** The argument of `setDensifyPolicy`. */
export interface DensifyPolicy {
  /** `'warn'`, the default, prints one warning for each op. */
  action?: 'warn' | 'throw' | 'ignore';
  /** How many elements make a dense tensor large. By default, a million. */
  minElements?: number;
}

const DEFAULTS: Required<DensifyPolicy> = { action: 'warn', minElements: 1_000_000 };

let policy = DEFAULTS;
const warned = new Set<string>();

/**
 * Says what to do when an op, or an op's gradient, makes a large `IndexedSlices` dense, so that a
 * step costs as much as the whole table. `convertToTensor` always may. What is left out goes back to
 * its default.
 *
 * @example
 * tl.setDensifyPolicy({ action: 'throw' });
 */
export function setDensifyPolicy(options: DensifyPolicy = {}): void {
  const caller = 'setDensifyPolicy()';
  checkOptions<DensifyPolicy & { name?: string }>(caller, options, 'action', 'minElements');
  const { action = DEFAULTS.action, minElements = DEFAULTS.minElements } = options;
  if (!['warn', 'throw', 'ignore'].includes(action)) {
    throw invalidArgument(
      `action must be 'warn', 'throw' or 'ignore', but is ${describeValue(action)}`,
    );
  }
  if (typeof minElements !== 'number' || !(minElements >= 0)) {
    throw invalidArgument(`minElements must be 0 or more, but is ${describeValue(minElements)}`);
  }
  policy = { action, minElements };
  warned.clear();
}

/**
 * Warns or throws if the tensor is large. Dimensions that are not known yet count as 1.
 * @internal
 */
export function noteDensify(user: string, shape: Shape): void {
  const size = (shape ?? []).reduce<number>((product, each) => product * (each ?? 1), 1);
  if (policy.action === 'ignore' || size < policy.minElements || warned.has(user)) return;
  const message =
    `${user} makes an IndexedSlices of shape ${formatShape(shape)} dense, which costs as much as ` +
    'the whole table. See tl.setDensifyPolicy()';
  if (policy.action === 'throw') throw new OpError('FAILED_PRECONDITION', message);
  warned.add(user);
  console.warn(`Tensorloom: ${message}`);
}
