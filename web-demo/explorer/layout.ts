// Lays out one scope with dagre: its members, and stubs for the nodes outside that they touch.

import {
  Graph,
  layout,
  type EdgeLabel,
  type GraphLabel,
  type NodeLabel,
  type Point,
} from '@dagrejs/dagre';

import { formatShape, plural } from '../shared/format.js';
import type { Link, Node } from './outline.js';
import { isScope, labelOf, nodesIn, type Member, type Scope } from './scopes.js';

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

const keyOf = (member: Member) => `${isScope(member) ? 'scope' : 'node'} ${member.id}`;

function boxOf(member: Member, isOutside: boolean): Box {
  const label = isOutside ? (member as Node).name.split('/').slice(-2).join('/') : labelOf(member);
  const caption = isScope(member) ? plural(member.nodes.length, 'node') : member.type;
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
  for (const { from, to, text, isControl } of pairs) {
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
  const edges = graph.edges().map((edge) => {
    const { points = [], isControl, text, x = 0, y = 0 } = graph.edge(edge);
    return { points, isControl, label: text ? { text, x, y } : undefined };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { trail, width, height, boxes: boxes.sort((a, b) => a.y - b.y || a.x - b.x), edges };
}
