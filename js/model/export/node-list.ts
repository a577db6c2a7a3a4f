// Edits the nodes of a GraphDef or of a function's body, which spell their inputs differently.

import type { DType } from '../../base/dtype.js';
import { opDef } from '../../registry/op-signature.js';
import type { AttrValue, FunctionDef, NodeDef } from '../../generated/messages.js';
import { newNode, nodeNameOf, plainConstantNode } from '../node-defs.js';
import { nameMaker } from '../../base/unique-names.js';

const outputNameOf = (op: string) => opDef(op).outputArg[0].name;

export class NodeList {
  readonly nodes: NodeDef[];
  readonly #function: FunctionDef | undefined;
  readonly #uniqueName: (wanted: string) => string;
  readonly #replaced = new Map<string, string>();

  constructor(owner: FunctionDef | NodeDef[]) {
    this.#function = Array.isArray(owner) ? undefined : owner;
    this.nodes = Array.isArray(owner) ? owner : owner.nodeDef;
    const argumentNames = this.#function?.signature?.inputArg.map(({ name }) => name) ?? [];
    this.#uniqueName = nameMaker([...argumentNames, ...this.nodes.map(({ name }) => name)]);
  }

  /** Adds a node under a name that is free, and returns the input that stands for its output. */
  addNode(node: NodeDef): string {
    node.name = this.#uniqueName(node.name);
    this.nodes.push(node);
    const [output] = opDef(node.op).outputArg;
    return this.#function && output ? `${node.name}:${output.name}:0` : node.name;
  }

  add(name: string, op: string, inputs: string[], attr: Record<string, AttrValue>): string {
    return this.addNode(newNode(name, op, inputs, attr));
  }

  /** A constant for use beside the tensor `near`, in whichever loop that is. */
  addConstant(name: string, value: number, dtype: DType, near: string): string {
    const node = plainConstantNode(name, value, dtype);
    if (!this.#function) node.input.push(`^${nodeNameOf(near)}`);
    return this.addNode(node);
  }

  /** Gives a node with one output another op. Call `finish` afterwards. */
  replace(node: NodeDef, op: string, input: string[], attr: Record<string, AttrValue>): void {
    Object.assign(node, { op, input, attr, experimentalType: undefined });
    this.#replaced.set(node.name, op);
  }

  /** In a function, an input names the op's output, so those of replaced nodes must change. */
  finish(): void {
    if (!this.#function || this.#replaced.size === 0) return;
    const respell = (input: string) => {
      const op = input.includes(':') && this.#replaced.get(nodeNameOf(input));
      return op ? `${nodeNameOf(input)}:${outputNameOf(op)}:0` : input;
    };
    for (const node of this.nodes) node.input = node.input.map(respell);
    const { ret } = this.#function;
    for (const name of Object.keys(ret)) ret[name] = respell(ret[name]);
  }
}
