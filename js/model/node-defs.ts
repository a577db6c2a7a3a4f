// Makes and edits the NodeDefs of a decoded GraphDef.

import { dtypeToEnum, type DType } from '../base/dtype.js';
import { invalidArgument } from '../base/errors.js';
import type { PlainValue } from '../base/plain-value.js';
import { fromAttrValue, toAttrValue, toShapeProto, type PlainAttr } from '../proto/attr-value.js';
import { createMessage } from '../proto/codec.js';
import type {
  AttrValue,
  FunctionDef,
  GraphDef,
  NameAttrList,
  NodeDef,
  TensorProto,
} from '../generated/messages.js';
import { readBytes } from '../values/tensor-decode.js';
import { tensorFromPlain } from '../values/tensor-encode.js';
import type { Tensor } from '../values/tensor.js';

export const attrOf = (type: string, value: unknown): AttrValue => toAttrValue(value, type, type);

export function readAttr(node: NodeDef, name: string): PlainAttr | undefined {
  return node.attr[name] && fromAttrValue(node.attr[name]);
}

/** The nodes of a function are not checked until it is called, so any attribute may be missing. */
export function requireAttr(
  node: NodeDef,
  name: string,
  kind: AttrValue['value']['case'],
): AttrValue {
  if (node.attr[name]?.value.case === kind) return node.attr[name];
  throw invalidArgument(`Node '${node.name}' (${node.op}) has no valid attribute '${name}'`);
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

/** Of two with one name the first counts, as it does in the core. */
export function functionsByName({ library }: GraphDef): Map<string, FunctionDef> {
  const named = library?.function.filter(({ signature }) => signature) ?? [];
  return new Map(named.reverse().map((each) => [each.signature!.name, each]));
}

export function deleteAttrs(node: NodeDef, ...names: string[]): void {
  for (const name of names) delete node.attr[name];
}

/** A `Const` with an eager tensor's value. */
export function constantNode(name: string, value: Tensor): NodeDef {
  const tensor = createMessage('TensorProto', {
    dtype: dtypeToEnum(value.dtype),
    tensorShape: toShapeProto(value.shape, 'shape'),
  });
  storeElements(tensor, value);
  return newNode(name, 'Const', [], {
    dtype: attrOf('type', value.dtype),
    value: attrOf('tensor', tensor),
  });
}

/** A `Const` with a plain value. */
export function plainConstantNode(name: string, value: PlainValue, dtype: DType): NodeDef {
  using tensor = tensorFromPlain(value, dtype, undefined, name);
  return constantNode(name, tensor);
}

/** Stores an eager tensor's elements in a TensorProto of the same dtype that has none. */
export function storeElements(proto: TensorProto, elements: Tensor): void {
  const bytes = readBytes(elements);
  if (Array.isArray(bytes)) proto.stringVal = bytes;
  else proto.tensorContent = bytes;
}

/** The references to library functions in a node's attributes. */
export function functionsOf({ attr }: NodeDef): NameAttrList[] {
  return Object.values(attr).flatMap(({ value }) =>
    value.case === 'func' ? [value.value] : value.case === 'list' ? value.value.func : [],
  );
}
