// A graph as one list of nodes, with the bodies of functions written out where they are called.

import * as tl from 'tensorloom';

export interface Link {
  readonly from: Node;
  /** Absent from a control dependency. */
  readonly tensor?: tl.Tensor;
}

export interface Node {
  /** Its place in the outline, where a node follows its inputs, except in a loop. */
  readonly id: number;
  /** With the names of the calls that lead to it. */
  readonly name: string;
  /** The function that it is in. */
  readonly frame?: Frame;
  /** What else the page calls it, such as its key in the signature. */
  readonly aliases: string[];
  readonly type: string;
  readonly op: tl.Operation;
  readonly inputs: Link[];
  readonly consumers: Node[];
  /** A weight or a constant is not drawn: this is the node that stands for it. */
  host?: Node;
}

/** A function, at one of the places where it is called. */
export interface Frame {
  readonly call: tl.Operation;
  readonly body: tl.FunctionBody;
  /** All the functions of that call. */
  readonly bodies: readonly tl.FunctionBody[];
  /** It is called once, and is neither a branch nor part of a loop. */
  readonly isPlain: boolean;
  /** The start of its nodes' names. */
  readonly prefix: string;
  readonly parent?: Frame;
}

// Calls within calls can multiply without bound. Past this many nodes they stay closed.
const MAX_NODES = 100_000;
const STORED = /^(Const|VarHandleOp|Variable(V2)?|HashTable(V2)?)$/;
const READS = /^(Identity|ReadVariableOp|Enter)$/;

/** The nodes that `outputs` depend on, in the graph's order. */
export function nodesNeededFor(outputs: readonly tl.Tensor[], graph: tl.Graph): tl.Operation[] {
  const needed = new Set(outputs.map(({ op }) => op));
  for (const op of needed) {
    for (const input of op.inputs) needed.add(input.op);
    for (const control of op.controlInputs) needed.add(control);
  }
  return graph.operations.filter((op) => needed.has(op));
}

/** The nodes that take a value as their first input, straight away or from those that pass it on. */
export function* usersOf(source: Node, passesOn: (user: Node) => boolean): Generator<Node> {
  const carriers = new Set([source]);
  for (const carrier of carriers) {
    for (const user of carrier.consumers.filter(({ inputs }) => inputs[0].from === carrier)) {
      if (passesOn(user)) carriers.add(user);
      else yield user;
    }
  }
}

function isStored({ type, op, inputs }: Node, stored: ReadonlySet<Node>): boolean {
  if (type === 'Placeholder') return op.outputs[0].dtype === 'resource';
  return STORED.test(type) || (READS.test(type) && stored.has(inputs[0]?.from));
}

const isWithin = (body: tl.FunctionBody, frame?: Frame): boolean =>
  !!frame && (frame.body.name === body.name || isWithin(body, frame.parent));

export class Outline {
  readonly nodes: Node[] = [];
  readonly #nodeOf = new Map<tl.Operation, Node>();
  readonly #bodiesOf = new Map<tl.Operation, tl.FunctionBody[]>();
  /** For each argument of a function, what the caller passes. */
  readonly #passed = new Map<tl.Operation, tl.Tensor>();
  /** The arguments of plain calls, which an edge goes straight through. */
  readonly #skipped = new Set<tl.Operation>();

  constructor(operations: readonly tl.Operation[]) {
    this.#add(operations);
    for (const node of this.nodes) this.#link(node);
    this.#hideStored();
  }

  dispose(): void {
    for (const { graph } of [...this.#bodiesOf.values()].flat()) graph.dispose();
  }

  /** The node that gives a tensor, which may be outside the function that has it as an argument. */
  sourceOf(tensor: tl.Tensor): { node: Node; index: number } {
    while (this.#skipped.has(tensor.op)) tensor = this.#passed.get(tensor.op)!;
    return { node: this.#nodeOf.get(tensor.op)!, index: tensor.valueIndex };
  }

  #add(operations: readonly tl.Operation[], frame?: Frame): void {
    for (const op of operations) {
      if (this.#skipped.has(op)) {
        this.sourceOf(op.outputs[0]).node?.aliases.push(op.name);
        continue;
      }
      // An argument's placeholder is called `_name/0`.
      const isArgument = this.#passed.has(op);
      const name = (frame?.prefix ?? '') + (isArgument ? op.name.replace(/^_|\/0$/g, '') : op.name);
      const functions = this.#addBodies(op, name, frame).map((body) => body.name);
      const aliases = isArgument ? [op.name] : functions;
      const { length: id } = this.nodes;
      const node = { id, name, frame, aliases, type: op.type, op, inputs: [], consumers: [] };
      this.nodes.push(node);
      this.#nodeOf.set(op, node);
    }
  }

  #addBodies(call: tl.Operation, name: string, parent?: Frame): tl.FunctionBody[] {
    if (this.nodes.length > MAX_NODES) return [];
    const bodies = bodiesOf(call);
    if (bodies.length === 0) return bodies;
    if (bodies.some((body) => isWithin(body, parent))) {
      for (const { graph } of bodies) graph.dispose();
      return [];
    }
    this.#bodiesOf.set(call, bodies);
    const isPlain = bodies.length === 1 && bodies[0].attr !== 'branches';
    for (const body of bodies) {
      // An `If` or a `Case` keeps its first input for itself.
      const given = call.inputs.slice(-body.inputs.length);
      body.inputs.slice(0, given.length).forEach(({ op }, index) => {
        this.#passed.set(op, given[index]);
        if (isPlain) this.#skipped.add(op);
      });
      // The branches of a `Case` share one attribute.
      const part = body.attr === 'branches' ? `branch_${bodies.indexOf(body)}` : body.attr;
      const prefix = `${name}/${isPlain ? '' : `${part}/`}`;
      this.#add(body.graph.operations, { call, body, bodies, isPlain, prefix, parent });
    }
    return bodies;
  }

  #link(node: Node): void {
    const add = (source: tl.Operation, tensor?: tl.Tensor) => {
      while (this.#skipped.has(source)) source = this.#passed.get(source)!.op;
      const from = this.#nodeOf.get(source)!;
      node.inputs.push({ from, tensor });
      from.consumers.push(node);
    };
    for (const tensor of this.#inputsOf(node.op)) add(tensor.op, tensor);
    for (const control of node.op.controlInputs) add(control);
  }

  /** A call is drawn after its functions, as the place where their results arrive. */
  #inputsOf(op: tl.Operation): tl.Tensor[] {
    const [passed, bodies] = [this.#passed.get(op), this.#bodiesOf.get(op)];
    if (passed) return [passed];
    if (!bodies) return op.inputs;
    const kept = op.inputs.slice(0, Math.max(0, op.inputs.length - bodies[0].inputs.length));
    return [...kept, ...bodies.flatMap(({ outputs }) => outputs)];
  }

  #hideStored(): void {
    const stored = new Set<Node>();
    for (const node of this.nodes) if (isStored(node, stored)) stored.add(node);
    for (const node of [...stored].reverse()) {
      const [user] = node.consumers;
      node.host = user?.host ?? user;
    }
  }
}

/** A function that is missing or broken leaves its caller closed. Running it says what is wrong. */
function bodiesOf(call: tl.Operation): tl.FunctionBody[] {
  try {
    return tl.functionBodies(call);
  } catch (error) {
    if (error instanceof tl.OpError) return [];
    throw error;
  }
}
