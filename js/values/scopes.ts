// Scopes that apply to the nodes made within them. In eager mode they only call their function.

import { describeValue, invalidArgument, requireFunction } from '../base/errors.js';
import type { Graph } from './graph.js';
import { IndexedSlices } from './indexed-slices.js';
import { graphBeingBuilt } from './mode.js';
import { expectType } from '../registry/op-def-fields.js';
import { Operation } from './operation.js';
import { Tensor } from './tensor.js';

/**
 * Calls `fn` with `name/` before the names of new nodes. The name is made unique, unless it ends in
 * `/`; an empty name returns to the top level.
 *
 * @example
 * graph.asDefault(() => tl.nameScope('layer', () => tl.constant(1))).name; // 'layer/Const:0'
 */
export function nameScope<T>(name: string, fn: () => T): T {
  expectType(name, 'string', 'A name scope');
  requireFunction(fn, 'nameScope');
  const graph = graphBeingBuilt();
  return graph ? graph.withScope({ prefix: graph.newNameScope(name) }, fn) : fn();
}

/**
 * Calls `fn` with new nodes asking for a device such as `'/device:GPU:0'`. TensorFlow heeds that in
 * an exported graph; here, the session's `device` decides.
 */
export function device<T>(name: string, fn: () => T): T {
  expectType(name, 'string', 'A device');
  requireFunction(fn, 'device');
  const graph = graphBeingBuilt();
  return graph ? graph.withScope({ device: name }, fn) : fn();
}

/** The node to wait for, or none for an eager value, which has been computed already. */
function toControlInputs(item: unknown, graph: Graph): Operation[] {
  if (item instanceof IndexedSlices) return toControlInputs(item.values, graph);
  if (item instanceof Tensor) return item.isSymbolic ? toControlInputs(item.op, graph) : [];
  if (!(item instanceof Operation)) {
    throw invalidArgument(
      `A control input must be an operation or a tensor, but is ${describeValue(item)}`,
    );
  }
  if (item.graph === graph) return [item];
  throw invalidArgument(`The control input '${item.name}' belongs to another graph`);
}

/**
 * Calls `fn` with new nodes running only after `inputs`, and after those of enclosing calls. `null`
 * clears them all.
 */
export function controlDependencies<T>(
  inputs: readonly (Operation | Tensor | IndexedSlices)[] | null,
  fn: () => T,
): T {
  if (inputs !== null && !Array.isArray(inputs)) {
    throw invalidArgument(`Control inputs must be an array, but are ${describeValue(inputs)}`);
  }
  requireFunction(fn, 'controlDependencies');
  const graph = graphBeingBuilt();
  if (!graph) return fn();
  const added = inputs?.flatMap((item) => toControlInputs(item, graph));
  const controlInputs = added ? [...new Set([...graph.controlInputs, ...added])] : [];
  return graph.withScope({ controlInputs }, fn);
}
