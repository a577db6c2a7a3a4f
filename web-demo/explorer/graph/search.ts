// Finds nodes and scopes by any name that the page shows for them.

import { refer, type NodeRef } from './describe.js';
import type { LayerSummary } from './layers.js';
import type { Node } from './outline.js';
import { captionOf, type ScopeTree } from './scopes.js';

export interface Found {
  name: string;
  type: string;
  /** A scope has none. */
  node?: NodeRef;
  /** The scope itself, or the one where the node is drawn. */
  scope: number;
}

const MAX_LISTED = 50;

// A tensor is `node:0`, and a control input `^node`.
const normalize = (name: string) => name.toLowerCase().replace(/^\^|:\d+$/g, '');

/** Exact names come first, then exact ops, then what is drawn and has every word of the query. */
export function search(
  query: string,
  nodes: readonly Node[],
  tree: ScopeTree,
  layers: readonly LayerSummary[],
) {
  const whole = normalize(query.trim());
  const words = whole.split(/\s+/);
  const ranked: [rank: number, describe: () => Found][] = [];
  for (const node of nodes) {
    const [name, ...aliases] = [node.name, ...node.aliases].map(normalize);
    const type = node.type.toLowerCase();
    const text = [name, type, ...aliases].join(' ');
    if (!words.every((word) => text.includes(word))) continue;
    const isNamed = [name === whole, aliases.includes(whole), false, name.endsWith(`/${whole}`)];
    const rank = [...isNamed, words.includes(type), !node.host, true].indexOf(true);
    const describe = () => {
      const ref = refer(node, tree);
      return { ...ref, node: ref };
    };
    ranked.push([rank, describe]);
  }
  for (const scope of tree.scopes) {
    const names = [scope.label, scope.layerClass].map((name) => name?.toLowerCase());
    if (names.includes(whole))
      ranked.push([2, () => ({ name: scope.label, type: captionOf(scope), scope: scope.id })]);
  }
  for (const [at, { name, className, node }] of layers.entries()) {
    if (node || ![name, className].map(normalize).includes(whole)) continue;
    // It became no node, so it leads to where the next layer is.
    const scope = () => layers.slice(at).find((next) => next.node)?.node!.scope ?? 0;
    ranked.push([2, () => ({ name, type: `${className}, with no node`, scope: scope() })]);
  }
  const best = ranked.sort(([a], [b]) => a - b).slice(0, MAX_LISTED);
  return { count: ranked.length, best: best.map(([, describe]) => describe()) };
}
