// Looks at nodes together with those of the functions that they call.

import { functionBodies } from '../../values/function-body.js';
import type { Graph } from '../../values/graph.js';
import type { Operation } from '../../values/operation.js';

/** The nodes, and then those inside them at any depth, which are valid until the walk ends. */
export function* nodesWithin(nodes: Iterable<Operation>): Generator<Operation> {
  const bodies = new Map<string, Graph>();
  const reached = new Set(nodes);
  try {
    for (const node of reached) {
      yield node;
      for (const { name, graph } of functionBodies(node)) {
        if (bodies.has(name)) {
          graph.dispose();
          continue;
        }
        bodies.set(name, graph);
        for (const inner of graph.operations) reached.add(inner);
      }
    }
  } finally {
    for (const graph of bodies.values()) graph.dispose();
  }
}
