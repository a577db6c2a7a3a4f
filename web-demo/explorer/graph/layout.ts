// Lays out one scope with dagre: its members, and stubs for the nodes outside that they touch.

import {
  Graph,
  layout,
  type EdgeLabel,
  type GraphLabel,
  type NodeLabel,
  type Point,
} from '@dagrejs/dagre';

import { formatShape, plural } from '../../shared/format.js';
import type { Link, Node } from './outline.js';
import { captionOf, isScope, labelOf, nodesIn, type Member, type Scope } from './scopes.js';

export interface Box extends Point {
  kind: 'scope' | 'node' | 'outside';
  /** Of the scope or the node. */
  id: number;
  label: string;
  caption: string;
  width: number;
  height: number;
}

export interface Edge {
  points: Point[];
  isControl: boolean;
  /** It may pass behind boxes. */
  isStraight?: boolean;
  label?: Point & { text: string };
}

export interface Drawing {
  /** From the whole graph down to this scope. */
  trail: { id: number; label: string }[];
  width: number;
  height: number;
  /** In reading order. Positions are centres. */
  boxes: Box[];
  edges: Edge[];
}

// On each side. The inspector lists the rest.
const MAX_STUBS = 8;
// Beyond this, labels crowd the picture and slow the layout.
const MAX_LABELLED_EDGES = 100;
// The layout's time grows with the number of ranks that edges cross. Those past this are straight.
const MAX_ROUTED_RANKS = 600;

const keyOf = (member: Member) => `${isScope(member) ? 'scope' : 'node'} ${member.id}`;

function boxOf(member: Member, isOutside: boolean): Box {
  const label = isOutside ? (member as Node).name.split('/').slice(-2).join('/') : labelOf(member);
  const caption = isScope(member) ? captionOf(member) : member.type;
  return {
    kind: isOutside ? 'outside' : isScope(member) ? 'scope' : 'node',
    id: member.id,
    label,
    caption,
    width: Math.min(250, Math.max(label.length * 7.4 + 48, caption.length * 6.4 + 80, 136)),
    height: isOutside ? 28 : 46,
    x: 0,
    y: 0,
  };
}

/** The links between members, and to and from the outside, by source and then target. */
function linksOf(scope: Scope): Map<Member, Map<Member, Link[]>> {
  const memberOf = new Map<Node, Member>();
  for (const member of scope.members)
    for (const node of nodesIn(member)) memberOf.set(node, member);
  const links = new Map<Member, Map<Member, Link[]>>();
  const add = (from: Member, to: Member, link: Link) => {
    if (from === to) return;
    if (!links.has(from)) links.set(from, new Map());
    if (!links.get(from)!.get(to)?.push(link)) links.get(from)!.set(to, [link]);
  };
  const [sources, targets] = [new Set<Node>(), new Set<Node>()];
  const hasRoom = (stubs: Set<Node>, node: Node) =>
    stubs.has(node) || (stubs.size < MAX_STUBS && stubs.add(node));

  for (const [node, member] of memberOf) {
    for (const link of node.inputs.filter(({ from }) => !from.host)) {
      const from = memberOf.get(link.from);
      if (from || hasRoom(sources, link.from)) add(from ?? link.from, member, link);
    }
    for (const user of new Set(node.consumers)) {
      if (user.host || memberOf.has(user) || !hasRoom(targets, user)) continue;
      for (const link of user.inputs) if (link.from === node) add(member, user, link);
    }
  }
  return links;
}

function describeLinks(links: Link[]): { text: string; isControl: boolean } {
  const [first, ...rest] = new Set(links.flatMap(({ tensor }) => tensor ?? []));
  if (!first) return { text: '', isControl: true };
  const shape = first.shape ? formatShape(first.shape) : '';
  return { text: rest.length > 0 ? plural(rest.length + 1, 'tensor') : shape, isControl: false };
}

type Pair = { from: Member; to: Member };

/** Each member's shortest incoming edge, and then the shortest others that the layout has time for. */
function worthRouting<P extends Pair>(pairs: P[], members: Member[]): Set<P> {
  const targets = new Map(members.map((member) => [member, [] as Member[]]));
  for (const { from, to } of pairs) targets.get(from)?.push(to);
  // Members follow their inputs, but for loops and scopes that interleave.
  const ranks = new Map<Member, number>();
  const rankOf = (member: Member) => ranks.get(member) ?? 0;
  const ranked = new Set<Member>();
  for (const [from, users] of targets) {
    ranked.add(from);
    for (const to of users)
      if (!ranked.has(to)) ranks.set(to, Math.max(rankOf(to), rankOf(from) + 1));
  }
  const span = ({ from, to }: Pair) => Math.max(1, Math.abs(rankOf(to) - rankOf(from)));
  const routed = new Set<P>();
  const [reached, left] = [new Set<Member>(), new Set<Member>()];
  let total = 0;
  for (const pair of pairs.toSorted((a, b) => span(a) - span(b))) {
    const isFirst = !reached.has(pair.to) || !left.has(pair.from);
    if ((total += span(pair)) > MAX_ROUTED_RANKS && !isFirst) continue;
    routed.add(pair);
    reached.add(pair.to);
    left.add(pair.from);
  }
  return routed;
}

function straightEdge(from: Box, to: Box, isControl: boolean): Edge {
  const down = Math.sign(to.y - from.y);
  const start = { x: from.x, y: from.y + (down * from.height) / 2 };
  const end = { x: to.x, y: to.y - (down * to.height) / 2 };
  return { points: [start, end], isControl, isStraight: true };
}

export function draw(scope: Scope): Drawing {
  const graph = new Graph<
    GraphLabel,
    Box & NodeLabel,
    EdgeLabel & { text: string; isControl: boolean }
  >();
  graph.setGraph({ ranksep: 34, nodesep: 28, edgesep: 14, marginx: 24, marginy: 24 });
  for (const member of scope.members) graph.setNode(keyOf(member), { ...boxOf(member, false) });

  const pairs = [...linksOf(scope)].flatMap(([from, targets]) =>
    Array.from(targets, ([to, links]) => ({ from, to, ...describeLinks(links) })),
  );
  const routed = worthRouting(pairs, scope.members);
  for (const { from, to, text, isControl } of pairs.filter((pair) => routed.has(pair))) {
    for (const end of [from, to]) {
      if (!graph.hasNode(keyOf(end))) graph.setNode(keyOf(end), { ...boxOf(end, true) });
    }
    const shown = pairs.length <= MAX_LABELLED_EDGES ? text : '';
    const size = shown ? { width: shown.length * 6.2, height: 6, labelpos: 'c' as const } : {};
    graph.setEdge(keyOf(from), keyOf(to), { text: shown, isControl, ...size });
  }
  layout(graph);

  const trail = [];
  for (let at: Scope | undefined = scope; at; at = at.parent)
    trail.unshift({ id: at.id, label: at.label });
  const boxes = graph.nodes().map((key) => graph.node(key));
  const edges = graph.edges().map((edge): Edge => {
    const { points = [], isControl, text, x = 0, y = 0 } = graph.edge(edge);
    return { points, isControl, label: text ? { text, x, y } : undefined };
  });
  for (const { from, to, isControl } of pairs.filter((pair) => !routed.has(pair)))
    edges.push(straightEdge(graph.node(keyOf(from)), graph.node(keyOf(to)), isControl));
  const { width = 0, height = 0 } = graph.graph();
  return { trail, width, height, boxes: boxes.sort((a, b) => a.y - b.y || a.x - b.x), edges };
}
