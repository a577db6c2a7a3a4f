// A layer may build a mask or a table on its first call and keep it. While tracing, that is a node,
// which its later calls could not use, so it is replaced by its value.

import { ancestorsOf } from '../values/ancestors.js';
import type { Graph } from '../values/graph.js';
import { keep } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import { Session } from '../run/session.js';
import { Tensor } from '../values/tensor.js';

/** Whether `value` is a tensor of `graph` that every run would give the same elements. */
export function isConstantIn(graph: Graph, value: unknown): value is Tensor {
  if (!(value instanceof Tensor) || !value.isSymbolic || value.graph !== graph) return false;
  return [...ancestorsOf([value.op])].every(
    (node) => node.type !== 'Placeholder' && !node.opDef.isStateful,
  );
}

/** Replaces the constants of `graph` among the fields, items or values of `holder`. */
export function evaluateConstants(graph: Graph, holder: object): void {
  const evaluate = (constant: Tensor) => {
    using session = new Session(graph);
    return keep(withDefaultGraph(null, () => session.run(constant)));
  };
  if (holder instanceof Map) {
    for (const [key, item] of holder)
      if (isConstantIn(graph, item)) holder.set(key, evaluate(item));
  } else if (!ArrayBuffer.isView(holder)) {
    for (const key of Object.keys(holder)) {
      const item: unknown = Object.getOwnPropertyDescriptor(holder, key)!.value;
      if (isConstantIn(graph, item)) Reflect.set(holder, key, evaluate(item));
    }
  }
}
