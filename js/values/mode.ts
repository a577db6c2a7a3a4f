// Whether ops compute at once or add nodes, and to which graph.

import { OpError } from '../base/errors.js';
import type { Graph } from './graph.js';

// Set while eager execution is disabled.
let outermost: (() => Graph) | undefined;
// Set inside `withDefaultGraph`, where `null` means eager.
let innermost: Graph | null | undefined;
let numBeingTraced = 0;

/** The graph that ops are added to, or `undefined` while they execute eagerly. */
export function graphBeingBuilt(): Graph | undefined {
  if (innermost !== undefined) return innermost ?? undefined;
  return outermost?.();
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

/** Whether ops compute at once, rather than adding nodes to a graph. */
export function executingEagerly(): boolean {
  return innermost === undefined ? !outermost : innermost === null;
}

/** The graph of the innermost `withDefaultGraph`, if it has one. */
export function innermostGraph(): Graph | undefined {
  return innermost ?? undefined;
}

/** Says where ops go outside any `withDefaultGraph`. Without `graph`, they execute eagerly. */
export function setOutermostGraph(graph: (() => Graph) | undefined): void {
  outermost = graph;
}
