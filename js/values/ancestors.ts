// Walks a graph backwards.

import type { Operation } from './operation.js';
import type { Tensor } from './tensor.js';

/** The nodes that `roots` need, themselves included, looking no further than where `stopsAt`. */
export function ancestorsOf(
  roots: Iterable<Operation>,
  stopsAt: (tensor: Tensor) => boolean = () => false,
): Set<Operation> {
  const reached = new Set(roots);
  for (const node of reached) {
    for (const input of node.inputs) if (!stopsAt(input)) reached.add(input.op);
    for (const control of node.controlInputs) reached.add(control);
  }
  return reached;
}
