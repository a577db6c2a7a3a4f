// What stands for one of a file's tensors while its operators are lowered.

import type { DType } from '../../base/dtype.js';
import { countElements } from '../../base/shape.js';
import type { Graph } from '../../values/graph.js';
import { graphBeingBuilt } from '../../values/mode.js';
import { Tensor } from '../../values/tensor.js';
import { unsupported, type FileTensor, type Operator } from '../file/model-file.js';
import type { Constant, Constants } from './constants.js';

/** A variable. Its node is made at its first use, which tells its dtype. */
export interface Resource {
  readonly variable: string;
}

export type Source = Tensor | Constant | Resource;

/** Where a tensor's nodes go. The one that stands for it is named as the scope is. */
export interface Home {
  readonly graph: Graph;
  readonly prefix: string;
}

// Longer ones are data, and not a setting.
const MAX_SETTINGS = 1024;

export class Value {
  /** The operator that computes it, and from what. */
  origin: { operator: Operator; inputs: (Value | undefined)[] } | undefined;
  /** For weights that are quantized in blocks. */
  blocks: { scales: Value; zeroPoints: Value | undefined; size: number } | undefined;
  readonly #nodes = new Map<Graph, Map<Constant, Tensor>>();

  constructor(
    readonly declared: FileTensor,
    readonly source: Source,
    private readonly home: Home,
    private readonly constants: Constants,
  ) {}

  get dtype(): DType {
    return this.declared.dtype;
  }

  get constant(): Constant | undefined {
    return 'make' in this.source ? this.source : undefined;
  }

  get tensor(): Tensor {
    if (this.source instanceof Tensor) return this.source;
    if (this.constant) return this.#nodeFor(this.constant, '');
    throw unsupported(`This use of the variable '${this.declared.name}'`);
  }

  /** Its sizes: those that the graph knows, and otherwise the file's. */
  get dims(): number[] {
    const { dims } = this.declared;
    const known = this.source instanceof Tensor ? this.source.shape : this.constant?.dims;
    return known?.map((size, axis) => size ?? dims[axis] ?? 1) ?? dims;
  }

  /** Its elements, if it is a small constant. */
  get numbers(): number[] | undefined {
    const { constant, dtype, dims } = this;
    if (!constant || dtype === 'string' || countElements(dims) > MAX_SETTINGS) return undefined;
    return Array.from(this.constants.elementsOf(constant).data() as ArrayLike<number>, Number);
  }

  /**
   * `transform` of this and `others`, computed now if they are all constants. `how` must tell it from
   * other transforms, and ends the node's name.
   */
  rearranged(how: string, transform: (...all: Tensor[]) => Tensor, others: Value[] = []): Tensor {
    const all = [this, ...others];
    const sources = all.flatMap(({ constant }) => constant ?? []);
    if (sources.length < all.length) return transform(...all.map(({ tensor }) => tensor));
    return this.#nodeFor(this.constants.derived(sources, how, transform), how);
  }

  /** A loop's body gets a node of its own, so that its plan knows the weight to be constant. */
  #nodeFor(constant: Constant, suffix: string): Tensor {
    const graph = graphBeingBuilt()!;
    const nodes = this.#nodes.get(graph) ?? new Map<Constant, Tensor>();
    this.#nodes.set(graph, nodes);
    if (nodes.has(constant)) return nodes.get(constant)!;
    const elements = this.constants.elementsOf(constant);
    const { prefix } = this.home;
    const name = suffix || (graph === this.home.graph ? prefix : 'value');
    const node = graph.withScope({ prefix, controlInputs: [] }, () =>
      graph.addConstant(elements, name),
    );
    nodes.set(constant, node);
    return node;
  }
}
