// What the inspector shows of a node.

import * as tl from 'tensorloom';

import { abridge, describeTensor, plural } from '../../shared/format.js';
import type { LayerSummary } from './layers.js';
import type { Node } from './outline.js';
import type { ScopeTree } from './scopes.js';

/** Enough to name a node and to find it in the drawing. */
export interface NodeRef {
  id: number;
  name: string;
  type: string;
  /** How many it has. */
  outputs: number;
  scope: number;
  /** The node that is drawn for it. */
  drawn: number;
}

export interface NodeDetails {
  node: NodeRef;
  inputs: { node: NodeRef; note: string }[];
  outputs: string[];
  /** The Keras layer whose result it gives. */
  layer?: LayerSummary;
  consumers: NodeRef[];
  nodeDef: string;
  opDef: string;
}

const MAX_PRINTED_ELEMENTS = 1 << 20;

export function refer(node: Node, tree: ScopeTree): NodeRef {
  const { id, name, type, host = node } = node;
  const { length: outputs } = node.op.outputs;
  return { id, name, type, outputs, scope: tree.homeOf(node).id, drawn: host.id };
}

function nodeDefOf({ op, type }: Node): string {
  const size = type === 'Const' ? (op.outputs[0].size ?? 0) : 0;
  if (size <= MAX_PRINTED_ELEMENTS) return abridge(String(op));
  return `# A constant of ${plural(size, 'element')}: too many to print.`;
}

function opDefOf({ op }: Node): string {
  try {
    return abridge(String(op.opDef));
  } catch (error) {
    if (error instanceof tl.OpError) return `# ${error.message}`;
    throw error;
  }
}

export function describe(node: Node, tree: ScopeTree, layers: LayerSummary[]): NodeDetails {
  return {
    node: refer(node, tree),
    inputs: node.inputs.map(({ from, tensor }) => ({
      node: refer(from, tree),
      note: tensor ? describeTensor(tensor) : 'control',
    })),
    outputs: node.op.outputs.map(describeTensor),
    layer: layers.findLast((layer) => layer.node?.id === node.id),
    consumers: [...new Set(node.consumers)].map((user) => refer(user, tree)),
    nodeDef: nodeDefOf(node),
    opDef: opDefOf(node),
  };
}
