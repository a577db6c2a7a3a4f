// Whether ops compute at once or add nodes, and to which graph.

import { Graph } from './graph.js';

let globalGraph: Graph | undefined;
let isEagerByDefault = true;
// Set inside `withDefaultGraph`, where `null` means eager.
let innermost: Graph | null | undefined;

/** The graph that ops are added to, or `undefined` while they execute eagerly. */
export function graphBeingBuilt(): Graph | undefined {
  if (innermost !== undefined) return innermost ?? undefined;
  return isEagerByDefault ? undefined : defaultGraph();
}

/** Calls `fn` with ops going to `graph`, or executing eagerly if it is `null`. */
export function withDefaultGraph<T>(graph: Graph | null, fn: () => T): T {
  const outer = innermost;
  innermost = graph;
  try {
    return fn();
  } finally {
    innermost = outer;
  }
}

/**
 * The graph of the innermost `graph.asDefault()`, or else the global one. Disposing the global graph
 * starts a new one.
 */
export function defaultGraph(): Graph {
  if (innermost) return innermost;
  if (!globalGraph || globalGraph.isDisposed) globalGraph = new Graph();
  return globalGraph;
}

/** Whether ops compute at once, rather than adding nodes to a graph. */
export function executingEagerly(): boolean {
  return innermost === undefined ? isEagerByDefault : innermost === null;
}

/** From now on, ops add nodes to `defaultGraph()`. */
export function disableEagerExecution(): void {
  isEagerByDefault = false;
}

/** From now on, ops compute at once, except inside `graph.asDefault()`. This is how it starts. */
export function enableEagerExecution(): void {
  isEagerByDefault = true;
}
