// The body of a function that a node calls, as a graph.

import { checked, core } from '../wasm/module.js';
import { Reply } from './wire.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { Graph } from './graph.js';
import { Operation } from './operation.js';
import type { Tensor } from './tensor.js';

/** A function of a graph's library. */
export interface FunctionBody {
  /** Its name in the library. */
  readonly name: string;
  /** The attribute that names it, such as `'f'` or `'then_branch'`; `''` if the op's name does. */
  readonly attr: string;
  /** A copy of its nodes, which the caller owns. */
  readonly graph: Graph;
  /** A placeholder for each argument. */
  readonly inputs: readonly Tensor[];
  readonly outputs: readonly Tensor[];
}

function copyBody(node: Operation, index: number): FunctionBody {
  const callee = checked(core().Callee.copy(node.native, index));
  try {
    const graph = new Graph(callee.body());
    const reply = new Reply(callee.describe());
    const [attr, name] = [reply.text(), reply.text()];
    return { name, attr, graph, inputs: reply.tensors(), outputs: reply.tensors() };
  } finally {
    callee.delete();
  }
}

/**
 * The functions that a node calls: the one behind a `StatefulPartitionedCall`, where a TensorFlow 2
 * model keeps its layers, the branches of an `If`, or the body and condition of a `While`.
 *
 * @example
 * const [{ graph }] = tl.functionBodies(model.graph.operation('StatefulPartitionedCall'));
 * graph.operations.map((node) => node.type);
 */
export function functionBodies(node: Operation): FunctionBody[] {
  if (!(node instanceof Operation)) {
    throw invalidArgument(
      `functionBodies() needs an Operation, but was given ${describeValue(node)}`,
    );
  }
  const length = checked(core().Callee.count(node.native));
  return Array.from({ length }, (_, index) => copyBody(node, index));
}
