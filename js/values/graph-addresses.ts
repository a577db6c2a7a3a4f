// Finds the Graph that the core knows by an address.

import { OpError } from '../base/errors.js';
import type { Weak } from '../base/weak.js';
import type { Graph } from './graph.js';

export const graphsByAddress = new Map<number, Weak<Graph>>();

export function refuseDisposedGraph(): never {
  throw new OpError('FAILED_PRECONDITION', 'This graph has been disposed');
}

export function graphAt(address: number): Graph {
  return graphsByAddress.get(address)?.deref() ?? refuseDisposedGraph();
}
