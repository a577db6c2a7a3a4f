// Makes and edits the NodeDefs of a decoded GraphDef.

import { fromAttrValue, toAttrValue, type PlainAttr } from '../proto/attr-value.js';
import { createMessage } from '../proto/codec.js';
import type { AttrValue, GraphDef, NodeDef } from '../proto/messages.js';

export const attrOf = (type: string, value: unknown): AttrValue => toAttrValue(value, type, type);

export function readAttr(node: NodeDef, name: string): PlainAttr | undefined {
  return node.attr[name] && fromAttrValue(node.attr[name]);
}

export function newNode(
  name: string,
  op: string,
  input: string[] = [],
  attr: Record<string, AttrValue> = {},
): NodeDef {
  return createMessage('NodeDef', { name, op, input, attr });
}

export const isControl = (input: string) => input.startsWith('^');

/** The node in an input such as `^x`, `x:1` or `x:output:0`. */
export const nodeNameOf = (input: string) => input.replace(/^\^|:.*/gs, '');

/** The graph's own nodes, and those of its functions. */
export function allNodes({ node, library }: GraphDef): NodeDef[] {
  return [...node, ...(library?.function.flatMap(({ nodeDef }) => nodeDef) ?? [])];
}

/** Returns a function that gives names, like the one asked for, that are not yet taken. */
export function nameMaker(taken: Iterable<string>): (wanted: string) => string {
  const names = new Set(taken);
  return (wanted) => {
    let name = wanted;
    for (let count = 1; names.has(name); count++) name = `${wanted}_${count}`;
    names.add(name);
    return name;
  };
}
