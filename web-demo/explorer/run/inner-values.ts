// The value of any node. A model gives none inside a loop or a branch, so those are stepped through.

import * as tl from 'tensorloom';

import type { Frame, Node, Outline } from '../graph/outline.js';
import { readValue } from '../values/tensors.js';
import type { Value } from '../values/value.js';
import { loopInputsOf, tap } from './loop-tap.js';

export interface InnerValue {
  /** Absent if the run does not reach the node that often. */
  value?: Value;
  /** How often the run reaches it. */
  passes: number;
  /** Whether it does so more often than was counted. */
  hasMore: boolean;
}

const MAX_PASSES = 1000;
const HANDLE: Value = { dtype: 'resource', shape: [], data: [] };

/** TensorFlow 1 declares such a handle as a string, which cannot be fetched. */
const isOldTable = ({ type }: Node) => /^(Mutable(Dense)?)?HashTable(OfTensors)?$/.test(type);

/** Computes tensors of one graph, at one pass through it. The caller owns the results. */
type Fetch = (tensors: readonly tl.Tensor[]) => Promise<tl.Tensor[]>;

const runsOnce = (frame?: Frame): boolean => !frame || (frame.isPlain && runsOnce(frame.parent));

/** TensorFlow's rule: a scalar is true unless it is zero or empty, and the rest if it has elements. */
const isTrue = (value: tl.Tensor) => Boolean(value.rank === 0 ? value.item() : value.size);

function branchTaken({ bodies }: Frame, selector: tl.Tensor): tl.FunctionBody | undefined {
  if (bodies[0].attr === 'branches') return bodies[selector.item<number>()] ?? bodies.at(-1);
  return bodies.find(({ attr }) => attr === (isTrue(selector) ? 'then_branch' : 'else_branch'));
}

function variableWith(value: tl.Tensor): tl.Tensor {
  const resource = tl.rawOps.VarHandleOp({ dtype: value.dtype, shape: value.shape });
  tl.rawOps.AssignVariableOp({ resource, value });
  return resource;
}

export class InnerValues {
  readonly #sessions = new Map<tl.FunctionBody, tl.Session>();

  constructor(
    readonly model: tl.Model,
    readonly outline: Outline,
    readonly inputs: ReadonlyMap<string, tl.Tensor>,
    readonly signature: string,
  ) {}

  async valueOf(node: Node, index: number, pass: number): Promise<InnerValue> {
    if (isOldTable(node)) return { value: HANDLE, passes: 1, hasMore: false };
    const entering = node.frame ? [] : loopInputsOf(node.op.outputs[index]);
    if (entering.length > 0) return this.#tapped(node, index, pass, entering);
    let [value, passes]: [Value | undefined, number] = [undefined, 0];
    for await (const fetch of this.#passesThrough(node.frame)) {
      if (passes === MAX_PASSES) return { value, passes, hasMore: true };
      if (passes++ !== pass) continue;
      value = await this.#read(node, (await fetch([node.op.outputs[index]]))[0]);
    }
    return { value, passes, hasMore: false };
  }

  [Symbol.dispose](): void {
    for (const session of this.#sessions.values()) session.dispose();
  }

  async #tapped(node: Node, index: number, pass: number, entering: tl.Tensor[]) {
    const values = await this.#fetchFromModel(entering);
    let [wanted, passes]: [tl.Tensor | undefined, number] = [undefined, 0];
    try {
      const feeds = new Map(entering.map((tensor, at) => [tensor, values[at]]));
      await tap(node.op.outputs[index], feeds, (seen) => {
        if (passes === pass) wanted = tl.keep(tl.identity(seen));
        return ++passes <= MAX_PASSES;
      });
    } finally {
      tl.dispose(values);
    }
    const value = wanted && (await this.#read(node, wanted));
    return { value, passes: Math.min(passes, MAX_PASSES), hasMore: passes > MAX_PASSES };
  }

  /** Disposes the tensor. */
  async #read(node: Node, tensor: tl.Tensor): Promise<Value> {
    using result = tensor;
    using contents = this.#contentsOf(node, result);
    return await readValue(contents ?? result);
  }

  /** A variable's handle stands for its value. */
  #contentsOf({ op, type, consumers }: Node, resource: tl.Tensor): tl.Tensor | undefined {
    if (resource.dtype !== 'resource') return undefined;
    const typed =
      type === 'VarHandleOp'
        ? op
        : consumers.find((user) => /^(ReadVariableOp|ResourceGather)$/.test(user.type))?.op;
    return typed && tl.rawOps.ReadVariableOp({ resource, dtype: typed.attr('dtype') as tl.DType });
  }

  readonly #fetchFromModel: Fetch = async (tensors) => {
    const { model, inputs, signature } = this;
    const sources = tensors.map((tensor) => this.outline.sourceOf(tensor));
    const names = sources.map(({ node, index }) => `${node.name}:${index}`);
    const results = await model.runAsync(inputs, { signature, outputs: [...new Set(names)] });
    try {
      return names.map((name, at) => {
        const result = results[name];
        // Asked for by its name, a variable gives its value.
        return result.dtype === tensors[at].dtype ? tl.identity(result) : variableWith(result);
      });
    } finally {
      tl.dispose(results);
    }
  };

  #fetchFrom(body: tl.FunctionBody, values: readonly tl.Tensor[]): Fetch {
    if (!this.#sessions.has(body)) this.#sessions.set(body, new tl.Session(body.graph));
    const given = values.slice(values.length - body.inputs.length);
    const feeds = new Map(body.inputs.map((input, index) => [input, given[index]]));
    return (tensors) => this.#sessions.get(body)!.runAsync([...tensors], feeds);
  }

  async *#passesThrough(frame?: Frame): AsyncGenerator<Fetch> {
    if (!frame || runsOnce(frame)) return yield this.#fetchFromModel;
    const { call, body, isPlain } = frame;
    for await (const fetch of this.#passesThrough(frame.parent)) {
      const values = await fetch(call.inputs);
      try {
        if (call.type.endsWith('While')) yield* this.#iterations(frame, values);
        else if (isPlain || branchTaken(frame, values[0]) === body)
          yield this.#fetchFrom(body, values);
      } finally {
        tl.dispose(values);
      }
    }
  }

  /** Replaces `values` with those of each next iteration. */
  async *#iterations({ body: wanted, bodies }: Frame, values: tl.Tensor[]): AsyncGenerator<Fetch> {
    const [condition, body] = ['cond', 'body'].map((name) =>
      bodies.find(({ attr }) => attr === name)!,
    );
    for (;;) {
      if (wanted === condition) yield this.#fetchFrom(condition, values);
      using goesOn = (await this.#fetchFrom(condition, values)(condition.outputs))[0];
      if (!isTrue(goesOn)) return;
      if (wanted === body) yield this.#fetchFrom(body, values);
      const next = await this.#fetchFrom(body, values)(body.outputs);
      tl.dispose(values.splice(0, values.length, ...next));
    }
  }
}
