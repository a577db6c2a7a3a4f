// Makes a GraphDef fit for TensorFlow: fused ops are spelled out, and ops that it lacks are refused.

import { checked, core } from '../../wasm/module.js';
import type { DType } from '../../base/dtype.js';
import { invalidArgument, OpError } from '../../base/errors.js';
import { opDef } from '../../registry/op-signature.js';
import { isQuantizedOp, quantizedOpSpeller } from '../../registry/quantized-ops.js';
import type { AttrValue, GraphDef, NodeDef } from '../../generated/messages.js';
import { allNodes, attrOf, isControl, readAttr } from '../node-defs.js';
import { NodeList } from './node-list.js';

const BASE_OPS = new Map([
  ['_FusedConv2D', 'Conv2D'],
  ['_FusedMatMul', 'MatMul'],
  ['_FusedDepthwiseConv2dNative', 'DepthwiseConv2dNative'],
  ['FusedDepthwiseConv2dNative', 'DepthwiseConv2dNative'],
]);

/** Adds the public ops that one fused node stands for. */
class Expansion {
  readonly #list: NodeList;
  readonly #node: NodeDef;
  readonly #type: AttrValue;
  /** The node's inputs that are yet to be used. */
  readonly #inputs: string[];

  constructor(list: NodeList, node: NodeDef) {
    this.#list = list;
    this.#node = node;
    this.#type = node.attr.T ?? attrOf('type', 'float32');
    this.#inputs = node.input.filter((input) => !isControl(input));
  }

  run(): void {
    const node = this.#node;
    const controls = node.input.filter(isControl);
    const base = BASE_OPS.get(node.op) ?? 'Identity';
    const names = opDef(base).attr.map(({ name }) => name);
    const attr = Object.fromEntries(
      Object.entries(node.attr).filter(([name]) => names.includes(name)),
    );
    let x = this.#emit(base, [...this.#take(opDef(base).inputArg.length), ...controls], attr);
    const steps =
      node.op === 'Prelu' ? ['Prelu'] : ((readAttr(node, 'fused_ops') ?? []) as string[]);
    for (const step of steps) x = this.#apply(step, x);
    this.#list.replace(node, 'Identity', [x], { T: this.#type });
  }

  #apply(step: string, x: string): string {
    const { attr } = this.#node;
    const dataFormat = attr.data_format ?? attrOf('string', 'NHWC');
    switch (step) {
      case 'NoOp':
        // The TensorFlow.js converter's mark for a missing bias.
        return x;
      case 'BiasAdd':
        // TensorFlow.js allows a bias of any shape that broadcasts.
        return readAttr(this.#node, 'data_format') === 'NCHW'
          ? this.#emit('BiasAdd', [x, ...this.#take(1)], { data_format: dataFormat })
          : this.#emit('AddV2', [x, ...this.#take(1)]);
      case 'Add':
        return this.#emit('AddV2', [x, ...this.#take(1)]);
      case 'FusedBatchNorm':
        return this.#emit('FusedBatchNorm', [x, ...this.#take(4)], {
          data_format: dataFormat,
          epsilon: attr.epsilon ?? attrOf('float', 1e-4),
          is_training: attrOf('bool', false),
        });
      case 'LeakyRelu':
        return this.#emit(step, [x], { alpha: attr.leakyrelu_alpha ?? attrOf('float', 0.2) });
      case 'Prelu': {
        const below = this.#emit('Relu', [this.#emit('Neg', [x])]);
        return this.#emit('Sub', [
          this.#emit('Relu', [x]),
          this.#emit('Mul', [...this.#take(1), below]),
        ]);
      }
      case 'GeluExact':
        return this.#gate(x, this.#emit('Erf', [this.#scale(x, Math.SQRT1_2)]));
      case 'GeluApproximate': {
        const cube = this.#emit('Mul', [x, this.#emit('Square', [x])]);
        const inner = this.#emit('AddV2', [x, this.#scale(cube, 0.044715)]);
        return this.#gate(x, this.#emit('Tanh', [this.#scale(inner, Math.sqrt(2 / Math.PI))]));
      }
      default:
        if (/^(Relu6?|Elu|Sigmoid|Tanh)$/.test(step)) return this.#emit(step, [x]);
        throw new OpError(
          'UNIMPLEMENTED',
          `Cannot export node '${this.#node.name}', which has the fused op ${step}`,
        );
    }
  }

  /** x (1 + s) / 2. */
  #gate(x: string, s: string): string {
    return this.#scale(this.#emit('AddV2', [x, this.#emit('Mul', [x, s])]), 0.5);
  }

  #scale(x: string, factor: number): string {
    const dtype = (readAttr(this.#node, 'T') ?? 'float32') as DType;
    return this.#emit('Mul', [
      x,
      this.#list.addConstant(`${this.#node.name}/factor`, factor, dtype, x),
    ]);
  }

  #take(count: number): string[] {
    if (this.#inputs.length >= count) return this.#inputs.splice(0, count);
    throw invalidArgument(`Node '${this.#node.name}' has too few inputs for its fused ops`);
  }

  #emit(op: string, inputs: string[], attr: Record<string, AttrValue> = {}): string {
    return this.#list.add(`${this.#node.name}/${op}`, op, inputs, { ...attr, T: this.#type });
  }
}

function refuseOps(graphDef: GraphDef, isRefused: (op: string) => boolean, what: string): void {
  const functions = new Set(graphDef.library?.function.map(({ signature }) => signature?.name));
  const examples = new Map(allNodes(graphDef).map(({ op, name }) => [op, name]));
  const refused = [...examples].filter(([op]) => !functions.has(op) && isRefused(op));
  if (refused.length === 0) return;
  const ops = refused.map(([op, name]) => `${op} (node '${name}')`).join(', ');
  throw invalidArgument(`Cannot export a graph with ops that are ${what}: ${ops}`);
}

/** Changes `graphDef` in place. Every node keeps its name and its value. */
export function usePublicOps(graphDef: GraphDef): void {
  refuseOps(graphDef, (op) => checked(core().isCustomOp(op)), 'defined in JavaScript');
  quantizedOpSpeller()?.(graphDef);
  refuseOps(graphDef, isQuantizedOp, 'internal');
  for (const owner of [graphDef.node, ...(graphDef.library?.function ?? [])]) {
    const list = new NodeList(owner);
    const fused = list.nodes.filter(({ op }) => op === 'Prelu' || BASE_OPS.has(op));
    for (const node of fused) new Expansion(list, node).run();
    list.finish();
  }
}

/** For a graph that was built here: TensorFlow's own files may hold whatever they came with. */
export function refuseInternalOps(graphDef: GraphDef): void {
  refuseOps(graphDef, (op) => op.startsWith('_'), 'internal');
}

/** Drops what ties nodes to the machine that wrote them, or to nodes that may have been pruned. */
export function forgetPlacement(graphDef: GraphDef): void {
  for (const node of allNodes(graphDef)) {
    node.device = '';
    for (const name of ['_class', '_input_shapes', '_output_shapes']) delete node.attr[name];
  }
}
