// Takes variables' values for writing later.

import { tidy } from '../lifetime.js';
import { withDefaultGraph } from '../mode.js';
import type { Variable } from '../training/variable.js';
import { BundleWriter } from './bundle-writer.js';

/** A writer for the variables' values of this moment, by key. */
export function snapshot(variables: Iterable<readonly [string, Variable]>): BundleWriter {
  const read = () => Array.from(variables, ([key, each]) => [key, { value: each.read() }] as const);
  return withDefaultGraph(null, () => tidy(() => new BundleWriter(read())));
}
