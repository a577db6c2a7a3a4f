// Whether ops compute at once or add nodes, and to which graph.

import { OpError } from '../base/errors.js';
import { Graph } from './graph.js';

let globalGraph: Graph | undefined;
let isEagerByDefault = true;
// Set inside `withDefaultGraph`, where `null` means eager.
let innermost: Graph | null | undefined;
let numBeingTraced = 0;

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

/** Calls `fn`, which stands for every run of `graph`, although its JavaScript runs only now. */
export function traceInto<T>(graph: Graph, fn: () => T): T {
  numBeingTraced++;
  try {
    return graph.asDefault(fn);
  } finally {
    numBeingTraced--;
  }
}

/** Whether ops are going into a traced function, a branch of a conditional or a loop. */
export function isTracing(): boolean {
  return numBeingTraced > 0 && !executingEagerly();
}

/** Refuses `action`, which would happen once instead of on every run. */
export function refuseTracing(action: string, advice: string): never {
  throw new OpError(
    'FAILED_PRECONDITION',
    `${action} inside trace(), cond() or whileLoop() would happen only once, while the graph is ` +
      `built. ${advice}`,
  );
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
