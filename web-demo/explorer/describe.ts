// What the inspector and the search show of nodes.

import * as tl from 'tensorloom';

import { formatShape, plural } from '../shared/format.js';
import type { Node } from './outline.js';
import type { ScopeTree } from './scopes.js';

/** Enough to name a node and to find it in the drawing. */
export interface NodeRef {
  id: number;
  name: string;
  type: string;
  scope: number;
  /** The node that is drawn for it. */
  drawn: number;
}

export interface NodeDetails {
  node: NodeRef;
  inputs: { node: NodeRef; note: string }[];
  outputs: string[];
  consumers: NodeRef[];
  nodeDef: string;
  opDef: string;
}

const MAX_LISTED = 50;
const MAX_LINE = 160;
const MAX_LINES = 400;
const MAX_PRINTED_ELEMENTS = 1 << 20;

export function refer(node: Node, tree: ScopeTree): NodeRef {
  const { id, name, type, host = node } = node;
  return { id, name, type, scope: tree.homeOf(node).id, drawn: host.id };
}

export const describeTensor = ({ dtype, shape }: Pick<tl.SignatureTensor, 'dtype' | 'shape'>) =>
  `${dtype} ${formatShape(shape)}`;

function abridge(text: string): string {
  const lines = text.trimEnd().split('\n');
  const kept = lines
    .slice(0, MAX_LINES)
    .map((line) => (line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}…` : line));
  if (lines.length > MAX_LINES) kept.push(`# and ${plural(lines.length - MAX_LINES, 'more line')}`);
  return kept.join('\n');
}

export const printElements = (tensor: tl.Tensor) =>
  abridge(String(tensor).replace(/^tf\.Tensor\(\n?|, shape=[^=]*dtype=\w+\)$/g, ''));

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

export function describe(node: Node, tree: ScopeTree): NodeDetails {
  return {
    node: refer(node, tree),
    inputs: node.inputs.slice(0, MAX_LISTED).map(({ from, tensor }) => ({
      node: refer(from, tree),
      note: tensor ? describeTensor(tensor) : 'control',
    })),
    outputs: node.op.outputs.slice(0, MAX_LISTED).map(describeTensor),
    consumers: [...new Set(node.consumers)].slice(0, MAX_LISTED).map((user) => refer(user, tree)),
    nodeDef: nodeDefOf(node),
    opDef: opDefOf(node),
  };
}

/** The nodes whose name or op has every word of the query: exact matches, then those drawn. */
export function search(query: string, nodes: readonly Node[], tree: ScopeTree) {
  const whole = query.trim().toLowerCase();
  const words = whole.split(/\s+/);
  const rank = ({ name, type, host }: Node) =>
    name.toLowerCase() === whole ? 0 : type.toLowerCase() === whole ? 1 : host ? 3 : 2;
  const found = nodes
    .filter(({ name, type }) =>
      words.every((word) => `${name} ${type}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => rank(a) - rank(b));
  return {
    count: found.length,
    nodes: found.slice(0, MAX_LISTED).map((node) => refer(node, tree)),
  };
}
