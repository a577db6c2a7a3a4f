// Operation: a node of a graph.

import { checked } from '../wasm/module.js';
import type { NativeOperation } from '../wasm/native.js';
import { Reply } from './wire.js';
import { dtypeFromEnum } from '../base/dtype.js';
import type { Graph } from './graph.js';
import { expectType } from '../registry/op-def-fields.js';
import type { OpDef } from '../registry/op-def.js';
import { opDef } from '../registry/op-signature.js';
import { fromAttrValue, type PlainAttr } from '../proto/attr-value.js';
import { binaryToText, decodeMessage } from '../proto/codec.js';
import { NO_HANDLE, Tensor } from './tensor.js';

/** A node as a GraphDef holds it. */
export interface NodeDef {
  readonly name: string;
  readonly op: string;
  /** Such as `'x'`, `'split:1'`, or `'^init'` for a control input. */
  readonly input: readonly string[];
  readonly device: string;
  readonly attr: Readonly<Record<string, PlainAttr>>;
  /** The protobuf wire format. */
  toBinary(): Uint8Array;
  /** The protobuf text format, as TensorFlow prints it. */
  toString(): string;
}

/**
 * A node of a graph. There is one object for each node, so `===` compares them.
 *
 * @example
 * const y = new tl.Graph().asDefault(() => tl.add(tl.constant(1), 2));
 * y.op.type; // 'AddV2'
 * y.op.attr('T'); // 'int32'
 */
export class Operation {
  readonly #graph: Graph;
  readonly #id: number;
  #native: NativeOperation | undefined;
  readonly #outputs: Tensor[] = [];

  /** @internal */
  constructor(graph: Graph, id: number) {
    if (!Number.isInteger(id)) throw new TypeError('Make an operation by calling an op in a graph');
    this.#graph = graph;
    this.#id = id;
  }

  /** The graph that this node belongs to. */
  get graph(): Graph {
    return this.#graph;
  }

  /** Unique in the graph, with any name scopes, as in `'layer/MatMul_1'`. */
  get name(): string {
    return checked(this.native.name());
  }

  /** The op's name, such as `'MatMul'`. */
  get type(): string {
    return checked(this.native.type());
  }

  /** The device that the node asks for, or `''`. */
  get device(): string {
    return checked(this.native.device());
  }

  /** The tensors that it takes, with lists flattened. */
  get inputs(): Tensor[] {
    return new Reply(this.native.inputs()).tensors();
  }

  /** The tensors that it produces, with lists flattened. */
  get outputs(): Tensor[] {
    return Array.from({ length: this.native.numOutputs() }, (_, index) => this.outputAt(index));
  }

  /** The nodes that must run before this one. */
  get controlInputs(): Operation[] {
    return this.#graph.readOperations(this.native.controlInputs());
  }

  /** An attribute's value; for a tensor, a new eager `Tensor`. Throws `NOT_FOUND`. */
  attr(name: string): PlainAttr | Tensor {
    return new Reply(this.native.attr(expectType(name, 'string', "An attribute's name"))).attr();
  }

  /** The signature of the node's op. */
  get opDef(): OpDef {
    return opDef(this.type);
  }

  /** The node as a GraphDef holds it. */
  get nodeDef(): NodeDef {
    const bytes = this.#encode();
    const { name, op, input, device, attr } = decodeMessage('NodeDef', bytes.slice());
    const attrs = Object.entries(attr).map(([key, value]) => [key, fromAttrValue(value)] as const);
    return Object.defineProperties(
      { name, op, input, device, attr: Object.fromEntries(attrs) } as unknown as NodeDef,
      {
        toBinary: { value: () => bytes.slice() },
        toString: { value: () => binaryToText('NodeDef', bytes) },
      },
    );
  }

  /** The NodeDef in text form, as TensorFlow prints it. */
  toString(): string {
    return binaryToText('NodeDef', this.#encode());
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    if (this.#graph.isDisposed) return '<Operation of a disposed graph>';
    return `<Operation '${this.name}' type=${this.type}>`;
  }

  /**
   * Its position in the graph.
   * @internal
   */
  get id(): number {
    return this.#id;
  }

  /** @internal */
  get native(): NativeOperation {
    const graph = this.#graph.native;
    return (this.#native ??= graph.operationAt(this.#id));
  }

  /** @internal */
  outputAt(index: number): Tensor {
    return (this.#outputs[index] ??= this.#newOutput(index));
  }

  #newOutput(index: number): Tensor {
    const dtype = dtypeFromEnum(checked(this.native.outputType(index)));
    return new Tensor(NO_HANDLE, dtype, undefined, this, index);
  }

  #encode(): Uint8Array {
    return new Reply(this.native.nodeDef()).bytes();
  }
}
