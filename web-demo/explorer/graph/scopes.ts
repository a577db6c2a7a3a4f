// Folds nodes into a tree by their name scopes, so that no level has more than fits on a screen.

import { plural } from '../../shared/format.js';
import type { Node } from './outline.js';

export interface Scope {
  id: number;
  label: string;
  /** The class of the Keras layer that it is. */
  layerClass?: string;
  parent?: Scope;
  members: Member[];
  /** The nodes drawn in it, at any depth. */
  nodes: Node[];
}

export type Member = Scope | Node;

/** By the names of the layers' scopes. */
export type LayerClasses = ReadonlyMap<string, string>;

export const isScope = (member: Member): member is Scope => 'members' in member;
export const nodesIn = (member: Member) => (isScope(member) ? member.nodes : [member]);
export const labelOf = (member: Member) =>
  isScope(member) ? member.label : member.name.split('/').at(-1) || member.name;

export const captionOf = (scope: Scope) => scope.layerClass ?? plural(scope.nodes.length, 'node');

const MAX_DEPTH = 24;
const MAX_MEMBERS = 64;
const PART_SIZE = 40;
// A scope with this share of all nodes is only a wrapper, and starts out open.
const WRAPPER_SHARE = 0.8;

function newScope(label: string, members: Member[]): Scope {
  return { id: 0, label, members, nodes: members.flatMap(nodesIn) };
}

/** A node called `a` goes into the scope `a/`, if there is one. */
function groupByName(nodes: readonly Node[], depth: number, layers: LayerClasses): Member[] {
  if (depth === MAX_DEPTH) return [...nodes];
  const groups = new Map<string | Node, Node[]>();
  for (const node of nodes) {
    const key = node.name.split('/', depth + 1)[depth] ?? node;
    if (!groups.get(key)?.push(node)) groups.set(key, [node]);
  }
  return Array.from(groups, ([key, group]) => {
    const parts = group[0].name.split('/');
    const isInside = group.some(({ name }) => name.split('/').length > depth + 1);
    const layerClass = isInside ? layers.get(parts.slice(0, depth + 1).join('/')) : undefined;
    if (group.length === 1 && !layerClass) return group[0];
    const members = groupByName(group, depth + 1, layers);
    if (layerClass) return { ...newScope(key as string, members), layerClass };
    const [first] = members;
    if (members.length > 1 || !isScope(first)) return newScope(key as string, members);
    return first.label === key ? first : { ...first, label: `${key as string}/${first.label}` };
  });
}

function openWrappers(members: Member[], total: number): Member[] {
  const wrapper = members
    .filter(isScope)
    .find(({ nodes, layerClass }) => !layerClass && nodes.length >= total * WRAPPER_SHARE);
  if (!wrapper) return members;
  return openWrappers(
    members.flatMap((each) => (each === wrapper ? wrapper.members : each)),
    total,
  );
}

/** Where names give too few scopes, runs of consecutive members become parts. */
function splitIntoParts(members: Member[]): Member[] {
  if (members.length <= MAX_MEMBERS) return members;
  const count = Math.ceil(members.length / PART_SIZE);
  const boundary = (part: number) => Math.round((part * members.length) / count);
  const parts = Array.from({ length: count }, (_, part) => {
    const run = members.slice(boundary(part), boundary(part + 1));
    const [first, last] = [run[0], run.at(-1)!].map((end) => labelOf(end).split(' … '));
    return newScope(`${first[0]} … ${last.at(-1)}`, run);
  });
  return splitIntoParts(parts);
}

export class ScopeTree {
  /** By id. The first is the whole graph. */
  readonly scopes: Scope[] = [];
  readonly #homes = new Map<Node, Scope>();

  constructor(label: string, nodes: readonly Node[], layers: LayerClasses) {
    const drawn = nodes.filter(({ host }) => !host);
    this.#adopt(newScope(label, openWrappers(groupByName(drawn, 0, layers), drawn.length)));
  }

  /** The innermost scope in which the node, or its host, is drawn. */
  homeOf(node: Node): Scope {
    return this.#homes.get(node.host ?? node)!;
  }

  #adopt(scope: Scope): void {
    scope.id = this.scopes.push(scope) - 1;
    scope.members = splitIntoParts(scope.members);
    for (const member of scope.members) {
      if (isScope(member)) this.#adopt(Object.assign(member, { parent: scope }));
      else this.#homes.set(member, scope);
    }
  }
}
