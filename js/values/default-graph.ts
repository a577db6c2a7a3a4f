// The global graph, which takes ops once eager execution is disabled.

import { Graph } from './graph.js';
import { innermostGraph, setOutermostGraph } from './mode.js';

let global: Graph | undefined;

function globalGraph(): Graph {
  if (!global || global.isDisposed) global = new Graph();
  return global;
}

/**
 * The graph of the innermost `graph.asDefault()`, or else the global one. Disposing the global graph
 * starts a new one.
 */
export function defaultGraph(): Graph {
  return innermostGraph() ?? globalGraph();
}

/** From now on, ops add nodes to `defaultGraph()`. */
export function disableEagerExecution(): void {
  setOutermostGraph(globalGraph);
}

/** From now on, ops compute at once, except inside `graph.asDefault()`. This is how it starts. */
export function enableEagerExecution(): void {
  setOutermostGraph(undefined);
}
