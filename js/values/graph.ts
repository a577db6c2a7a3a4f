// Graph: a dataflow graph, which ops are added to while it is the default.

import '../base/disposable.js';

import { checked, core } from '../wasm/module.js';
import type { NativeGraph, ReplyAddress } from '../wasm/native.js';
import { Reply, request } from './wire.js';
import { describeValue, invalidArgument, requireFunction } from '../base/errors.js';
import { graphsByAddress, refuseDisposedGraph } from './graph-addresses.js';
import { withDefaultGraph } from './mode.js';
import { expectType } from '../registry/op-def-fields.js';
import { quantizedOpSpeller } from '../registry/quantized-ops.js';
import { textReader } from '../registry/text-reader.js';
import { Operation } from './operation.js';
import { binaryToText, decodeMessage, encodeMessage } from '../proto/codec.js';
import type { Tensor } from './tensor.js';
import { currentAssumptions } from './assumptions.js';
import { viewBytes } from '../base/typed-arrays.js';
import { weakRef } from '../base/weak.js';

/** Where new nodes go. */
interface NodeScope {
  readonly prefix: string;
  readonly device: string;
  readonly controlInputs: readonly Operation[];
}

/**
 * Calls `fn` with the graph at that address as the default, even one that only the core knows.
 * @internal
 */
export function borrowGraph(address: number, fn: () => void): void {
  const known = graphsByAddress.get(address)?.deref();
  const graph = known ?? new Graph(core().Graph.at(address));
  try {
    graph.asDefault(fn);
  } finally {
    if (!known) graph.dispose();
  }
}

/**
 * A dataflow graph. Build it inside `asDefault`, or import it; run it with a `Session`.
 *
 * @example
 * const graph = new tl.Graph();
 * const y = graph.asDefault(() => tl.square(tl.placeholder('float32', { name: 'x' })));
 * new tl.Session(graph).run(y, { x: [1, 2] }).array(); // [1, 4]
 */
export class Graph {
  #native: NativeGraph | undefined;
  readonly #address: number;
  // By id. Each is made when first asked for.
  readonly #operations = new Map<number, Operation>();
  readonly #tensorsByName = new Map<string, Tensor>();
  readonly #pinned = new WeakMap<Tensor, Tensor>();
  readonly #nested: Graph[] = [];
  #outer: Graph | undefined;
  /**
   * Objects that must last as long as the graph.
   * @internal
   */
  readonly retained: object[] = [];
  /**
   * If set, it gathers each constant that gradients could reach, with the tensor it was made from.
   * @internal
   */
  capturedTensors: Map<Tensor, Tensor> | undefined;
  /** @internal */
  isFinishedBody = false;
  #scope: NodeScope = { prefix: '', device: '', controlInputs: [] };

  /** An empty graph. */
  constructor();
  /** @internal */
  constructor(native: NativeGraph);
  constructor(native?: NativeGraph) {
    if (native !== undefined && typeof native?.address !== 'function') {
      throw invalidArgument('new Graph() takes no argument; import one with Graph.fromGraphDef()');
    }
    this.#native = native ?? checked(core().Graph.create());
    this.#address = this.#native.address();
    graphsByAddress.set(this.#address, weakRef(this));
  }

  /** Imports a GraphDef, from its binary form or from its text form as a string. */
  static fromGraphDef(graphDef: Uint8Array | ArrayBuffer | string): Graph {
    const bytes =
      typeof graphDef === 'string' ? textReader.get()('GraphDef', graphDef) : viewBytes(graphDef);
    if (!bytes) {
      throw invalidArgument(`A GraphDef must be bytes or text, but is ${describeValue(graphDef)}`);
    }
    request().bytes(bytes);
    return new Graph(checked(core().Graph.fromGraphDef()));
  }

  /** Calls `fn` with ops adding nodes to this graph, and returns its result. It cannot `await`. */
  asDefault<T>(fn: () => T): T {
    this.requireLive();
    requireFunction(fn, 'asDefault');
    return withDefaultGraph(this, fn);
  }

  /** Every node, in the order they were added. */
  get operations(): Operation[] {
    return Array.from({ length: this.native.numOperations() }, (_, id) => this.operationAt(id));
  }

  /** The node with that name. Throws `NOT_FOUND`. */
  operation(name: string): Operation {
    expectType(name, 'string', "A node's name");
    return this.operationAt(checked(this.native.operationId(name)));
  }

  /** The output with that name, such as `'x:0'`, or `'x'` for the first. Throws `NOT_FOUND`. */
  tensor(name: string): Tensor {
    const { native } = this;
    let tensor = this.#tensorsByName.get(name);
    if (tensor) return tensor;
    tensor = new Reply(native.tensorNamed(expectType(name, 'string', "A tensor's name"))).tensor();
    this.#tensorsByName.set(name, tensor);
    return tensor;
  }

  /** The binary GraphDef, which TensorFlow can import. */
  toGraphDef(): Uint8Array {
    const encoded = this.encodeAsItIs();
    const spell = quantizedOpSpeller();
    if (!spell) return encoded;
    const graphDef = decodeMessage('GraphDef', encoded);
    return spell(graphDef) ? encodeMessage('GraphDef', graphDef) : encoded;
  }

  /** The GraphDef in text form. */
  toString(): string {
    return binaryToText('GraphDef', this.encodeAsItIs());
  }

  /**
   * With the private ops of quantized models too.
   * @internal
   */
  encodeAsItIs(): Uint8Array {
    return new Reply(this.native.graphDef()).bytes();
  }

  /** Whether `dispose()` has been called. */
  get isDisposed(): boolean {
    return this.#native === undefined;
  }

  /** Ends the use of the graph and its tensors. Its memory is freed along with its sessions. */
  dispose(): void {
    if (!this.#native) return;
    for (const body of this.#nested) body.dispose();
    graphsByAddress.delete(this.#address);
    this.#native.delete();
    this.#native = undefined;
    this.#operations.clear();
    this.#tensorsByName.clear();
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get native(): NativeGraph {
    return this.#native ?? refuseDisposedGraph();
  }

  /** @internal */
  get address(): number {
    this.requireLive();
    return this.#address;
  }

  /** @internal */
  get controlInputs(): readonly Operation[] {
    return this.#scope.controlInputs;
  }

  /** @internal */
  requireLive(): void {
    if (!this.#native) refuseDisposedGraph();
  }

  /** @internal */
  operationAt(id: number): Operation {
    let operation = this.#operations.get(id);
    if (!operation) this.#operations.set(id, (operation = new Operation(this, id)));
    return operation;
  }

  /** @internal */
  readOperations(address: ReplyAddress): Operation[] {
    const reply = new Reply(address);
    return reply.list(() => this.operationAt(reply.number()));
  }

  /**
   * Adds a `Const` with an eager tensor's value or, given `fillShape`, with a scalar's throughout.
   * @internal
   */
  addConstant(value: Tensor, name = '', fillShape: number[] | null = null): Tensor {
    const { native } = this;
    request().tensor(value).shape(fillShape, 'shape');
    return new Reply(native.addConstant(name)).tensor();
  }

  /**
   * What stands for `tensor` in this graph: itself if it belongs here, or else a new node.
   * @internal
   */
  capture(tensor: Tensor, name: string): Tensor {
    if (!tensor.isSymbolic) currentAssumptions()?.noteCaptured(tensor);
    const isPlain = !tensor.isSymbolic && tensor.dtype !== 'resource' && tensor.device === 'cpu';
    if (tensor.isSymbolic ? tensor.graph !== this : !isPlain) {
      request().tensor(tensor);
      return new Reply(core()._tl_capture(this.address)).tensor();
    }
    if (tensor.isSymbolic) return tensor;
    const pinned = this.#pinned.get(tensor);
    if (pinned) return pinned;
    if (!/float|complex/.test(tensor.dtype)) return this.addConstant(tensor, name);
    // A tape around a conditional or a loop may follow the tensor.
    if (this.#outer) return this.capture(this.#outer.capture(tensor, name), name);
    const constant = this.addConstant(tensor, name);
    this.capturedTensors?.set(constant, tensor);
    return constant;
  }

  /**
   * Takes over the body of a conditional or a loop, whose nodes may use this graph's tensors.
   * @internal
   */
  nest(native: NativeGraph): Graph {
    const body = new Graph(native);
    body.#outer = this;
    this.#nested.push(body);
    return body;
  }

  /**
   * Ends a body's access to the graph around it. Only a custom gradient adds nodes after that.
   * @internal
   */
  finishBody(): void {
    this.#outer = undefined;
    this.isFinishedBody = true;
  }

  /**
   * Whether this is that graph, or the body of a conditional or a loop within it.
   * @internal
   */
  isWithin(graph: Graph): boolean {
    return this === graph || (this.#outer?.isWithin(graph) ?? false);
  }

  /**
   * Like `capture`, and has the result serve every later use of `tensor`, so that it can be a source
   * of gradients.
   * @internal
   */
  pin(tensor: Tensor): Tensor {
    const captured = this.capture(tensor, 'captured');
    if (!tensor.isSymbolic) this.#pinned.set(tensor, captured);
    return captured;
  }

  /**
   * Reserves a unique name scope within the current one, and returns its prefix.
   * @internal
   */
  newNameScope(name: string): string {
    return checked(this.native.newNameScope(name));
  }

  /** @internal */
  withScope<T>(changes: Partial<NodeScope>, fn: () => T): T {
    const outer = this.#scope;
    this.#setScope({ ...outer, ...changes });
    try {
      return fn();
    } finally {
      if (!this.isDisposed) this.#setScope(outer);
    }
  }

  #setScope(scope: NodeScope): void {
    request().operations(scope.controlInputs);
    checked(this.native.setScope(scope.prefix, scope.device));
    this.#scope = scope;
  }
}
