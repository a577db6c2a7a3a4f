// Times a model, and shares the time out among the nodes and scopes that are drawn.

import * as tl from 'tensorloom';

import { refer, type NodeRef } from '../graph/describe.js';
import type { Node } from '../graph/outline.js';
import type { Scope, ScopeTree } from '../graph/scopes.js';

/** Of one run. The nodes' times add up to no more than the whole. */
export interface Measurement {
  /** Otherwise it is of the one run that gave the outputs, with any planning. */
  isWarm: boolean;
  milliseconds: number;
  nodes: readonly tl.NodeProfile[];
}

export interface Timing extends Omit<Measurement, 'nodes'> {
  /** Slowest first. */
  steps: (tl.NodeProfile & { node?: NodeRef })[];
  /** Milliseconds by id. */
  byBox: Record<'node' | 'scope', Map<number, number>>;
}

// Long enough for a clock that a browser has blurred.
const BATCH_MILLISECONDS = 15;
const MAX_BATCHES = 4;
const ENOUGH_MILLISECONDS = 300;
const MAX_REPEATED_MILLISECONDS = 2000;

async function timeBatch(run: () => Promise<unknown>) {
  const start = performance.now();
  let [runs, elapsed] = [0, 0];
  for (; elapsed < BATCH_MILLISECONDS; runs++) {
    await run();
    elapsed = performance.now() - start;
  }
  return { runs, milliseconds: elapsed / runs };
}

/** The batch that other work disturbed least. */
const quickest = <T extends { milliseconds: number }>(batches: T[]) =>
  batches.reduce((best, each) => (each.milliseconds < best.milliseconds ? each : best));

/** In turns, since the engine goes on making the code faster. */
async function timeBothWays(run: () => Promise<unknown>) {
  const deadline = performance.now() + ENOUGH_MILLISECONDS;
  const profiled = [];
  const plain = [];
  do {
    const { nodes, result } = await tl.profile(() => timeBatch(run));
    profiled.push({ nodes, ...result });
    plain.push(await timeBatch(run));
  } while (plain.length < MAX_BATCHES && performance.now() < deadline);
  return { ...quickest(profiled), milliseconds: quickest(plain).milliseconds };
}

/**
 * The first run also plans the graph, so a quick model is run again. A profile's own clock slows small
 * nodes, so the whole is timed without one, and the nodes' times are scaled down to fit it.
 */
export async function measureAgain(
  first: Measurement,
  run: () => Promise<unknown>,
): Promise<Measurement> {
  if (first.milliseconds > MAX_REPEATED_MILLISECONDS) return first;
  // The second run packs weights.
  await run();
  const { milliseconds, nodes, runs } = await timeBothWays(run);
  const inNodes = nodes.reduce((sum, node) => sum + node.milliseconds, 0);
  const scale = Math.min(1 / runs, milliseconds / inNodes);
  const perRun = nodes.map((node) => ({
    ...node,
    calls: node.calls / runs,
    milliseconds: node.milliseconds * scale,
  }));
  return { isWarm: true, milliseconds, nodes: perRun };
}

export function shareOut(measured: Measurement, nodes: readonly Node[], tree: ScopeTree): Timing {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  // What is inside a call that stays closed counts for the call.
  const find = (name: string): Node | undefined =>
    byName.get(name) ?? (name.includes('/') ? find(name.replace(/\/[^/]*$/, '')) : undefined);

  const byBox: Timing['byBox'] = { node: new Map(), scope: new Map() };
  const steps = measured.nodes.map((step) => {
    const node = find(step.name);
    if (!node) return step;
    // The list of times shows a fused step's op, so a search must find that.
    if (step.op !== node.type && !node.aliases.includes(step.op)) node.aliases.push(step.op);
    const add = (times: Map<number, number>, id: number) =>
      times.set(id, (times.get(id) ?? 0) + step.milliseconds);
    add(byBox.node, (node.host ?? node).id);
    for (let at: Scope | undefined = tree.homeOf(node); at; at = at.parent) add(byBox.scope, at.id);
    return { ...step, node: refer(node, tree) };
  });
  return { isWarm: measured.isWarm, milliseconds: measured.milliseconds, steps, byBox };
}
