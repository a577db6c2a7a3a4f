// Takes values for writing later.

import { tidy } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import type { Tensor } from '../values/tensor.js';
import type { Variable } from '../variables/variable.js';
import { BundleWriter } from './bundle-writer.js';

/** A writer for the tensors that `read` gives at this moment, by key. */
export function snapshot(read: () => Iterable<readonly [string, Tensor]>): BundleWriter {
  const write = () => new BundleWriter(Array.from(read(), ([key, value]) => [key, { value }]));
  return withDefaultGraph(null, () => tidy(write));
}

/** The same for variables, unless there are none. */
export function snapshotOfVariables(
  variables: readonly (readonly [string, Variable])[],
): BundleWriter | undefined {
  if (variables.length === 0) return undefined;
  return snapshot(() => variables.map(([key, each]) => [key, each.read()]));
}
