// Times a model, and shares the time out among the nodes and scopes that are drawn.

import * as tl from 'tensorloom';

import { refer, type NodeRef } from './describe.js';
import type { Node, Outline } from './outline.js';
import type { Scope, ScopeTree } from './scopes.js';

export interface Timing {
  runs: number;
  /** Of all nodes together. */
  milliseconds: number;
  slowest: (tl.NodeProfile & { node?: NodeRef })[];
  /** Milliseconds by id. */
  byBox: Record<'node' | 'scope', Map<number, number>>;
}

const MAX_LISTED = 12;
const MAX_RUNS = 10;
const REPEAT_FOR_MILLISECONDS = 1000;

/**
 * The first run also plans the graph, so a quick model is run again, unless that would change its
 * variables or tables again. Only the first result is kept.
 */
export async function profileRepeatedly<T>(
  run: () => T,
  { nodes }: Outline,
): Promise<tl.Profile<Awaited<T>>[]> {
  const maxRuns = nodes.some(({ type }) => tl.opEffects(type).writes) ? 1 : MAX_RUNS;
  const deadline = performance.now() + REPEAT_FOR_MILLISECONDS;
  const profiles = [await tl.profile(run)];
  while (profiles.length < maxRuns && performance.now() < deadline) {
    profiles.push(await tl.profile(run));
    tl.dispose(profiles.at(-1)!.result);
  }
  return profiles;
}

/** Each node of the last run at its quickest, slowest first. */
function quickest(profiles: readonly tl.Profile[]): tl.NodeProfile[] {
  const keyOf = ({ op, name }: tl.NodeProfile) => `${op} ${name}`;
  const best = new Map(profiles.at(-1)!.nodes.map((node) => [keyOf(node), node]));
  for (const node of profiles.flatMap(({ nodes }) => nodes)) {
    const known = best.get(keyOf(node));
    if (known?.calls === node.calls && node.milliseconds < known.milliseconds)
      best.set(keyOf(node), node);
  }
  return [...best.values()].sort((a, b) => b.milliseconds - a.milliseconds);
}

export function timeByNode(
  profiles: readonly tl.Profile[],
  outline: Outline,
  tree: ScopeTree,
): Timing {
  const profile = quickest(profiles);
  const namesakes = new Map<string, Node[]>();
  for (const node of outline.nodes) {
    if (!namesakes.get(node.stepName)?.push(node)) namesakes.set(node.stepName, [node]);
  }
  // A name that several functions use with the same op is listed, but belongs to no one node.
  const find = ({ name, op }: tl.NodeProfile): Node | undefined => {
    const named = namesakes.get(name) ?? [];
    const found = named.length > 1 ? named.filter(({ type }) => type === op) : named;
    return found.length === 1 ? found[0] : undefined;
  };

  const byBox: Timing['byBox'] = { node: new Map(), scope: new Map() };
  for (const step of profile) {
    const node = find(step);
    if (!node) continue;
    const add = (times: Map<number, number>, id: number) =>
      times.set(id, (times.get(id) ?? 0) + step.milliseconds);
    add(byBox.node, (node.host ?? node).id);
    for (let at: Scope | undefined = tree.homeOf(node); at; at = at.parent) add(byBox.scope, at.id);
  }
  const slowest = profile.slice(0, MAX_LISTED).map((step) => {
    const node = find(step);
    return { ...step, node: node && refer(node, tree) };
  });
  const milliseconds = profile.reduce((sum, step) => sum + step.milliseconds, 0);
  return { runs: profiles.length, milliseconds, slowest, byBox };
}
