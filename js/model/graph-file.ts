// A model's GraphDef, with the elements of its constants kept apart so that they are held only once.

import { checked, core } from '../wasm/module.js';
import { request } from '../values/wire.js';
import { dataTypeName, isDType } from '../base/dtype.js';
import { hasCode } from '../base/errors.js';
import { Graph } from '../values/graph.js';
import { collect, dispose } from '../values/lifetime.js';
import type { Operation } from '../values/operation.js';
import { decodeMessage } from '../proto/codec.js';
import type { GraphDef, TensorProto } from '../generated/messages.js';
import { fieldNumbersOf } from '../proto/schema.js';
import { fieldsOf, payloadsOf, replacePayloads } from '../proto/wire-fields.js';
import { countElements } from '../base/shape.js';
import { Tensor } from '../values/tensor.js';
import { bytesPerElement } from '../base/typed-arrays.js';
import { storeElements } from './node-defs.js';

// Smaller nodes are not worth taking apart.
const MIN_WEIGHT_BYTES = 4096;

// The wire format stores a map as a list of such messages.
const MAP_ENTRY = { key: 1, value: 2 };

const textOf = (message: Uint8Array, number: number) =>
  new TextDecoder().decode(payloadsOf(message, number).at(-1));

const integerOf = (message: Uint8Array, number: number) =>
  [...fieldsOf(message)].find((field) => field.number === number)?.integer ?? 0;

/** A TensorProto less its elements, which go to `take`, if they are all there as raw bytes. */
function withoutElements(tensor: Uint8Array, take: (elements: Tensor) => void): Uint8Array {
  const fields = fieldNumbersOf('TensorProto');
  const dtype = dataTypeName(integerOf(tensor, fields.dtype));
  if (!isDType(dtype) || /^(string|resource|variant)$/.test(dtype)) return tensor;
  const dims = payloadsOf(tensor, fields.tensorShape)
    .flatMap((shape) => payloadsOf(shape, fieldNumbersOf('TensorShapeProto').dim))
    .map((dim) => integerOf(dim, fieldNumbersOf('TensorShapeProto.Dim').size));
  const size = countElements(dims) * bytesPerElement(dtype);
  const isListed = dtype === 'float32' && payloadsOf(tensor, fields.tensorContent).length === 0;
  const field = isListed ? fields.floatVal : fields.tensorContent;
  const stored = payloadsOf(tensor, field);
  if (stored.length !== 1 || stored[0].length !== size) return tensor;
  take(Tensor.fromBytes(stored[0], { dtype }));
  return replacePayloads(tensor, field, () => null);
}

function withoutWeight(node: Uint8Array, weights: Map<string, Tensor>): Uint8Array {
  const fields = fieldNumbersOf('NodeDef');
  if (node.length < MIN_WEIGHT_BYTES || textOf(node, fields.op) !== 'Const') return node;
  const take = (elements: Tensor) => weights.set(textOf(node, fields.name), elements);
  return replacePayloads(node, fields.attr, (entry) =>
    textOf(entry, MAP_ENTRY.key) !== 'value'
      ? entry
      : replacePayloads(entry, MAP_ENTRY.value, (attr) =>
          replacePayloads(attr, fieldNumbersOf('AttrValue').tensor, (tensor) =>
            withoutElements(tensor, take),
          ),
        ),
  );
}

/** `undefined` if there is no such node. */
export function findOperation(graph: Graph, name: string): Operation | undefined {
  try {
    return graph.operation(name);
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) return undefined;
    throw error;
  }
}

/** A model's graph, and the GraphDef that it stands for. */
export interface GraphSource {
  readonly graph: Graph;
  toMessage(): GraphDef;
}

export class GraphFile implements GraphSource {
  readonly graph: Graph;
  readonly #encoded: Uint8Array;
  readonly #weightNames: ReadonlySet<string>;

  /** `weights` has the elements of the `Const` nodes that `encoded` leaves without any. */
  constructor(encoded: Uint8Array, weights: ReadonlyMap<string, Tensor>) {
    const writer = request().number(weights.size);
    for (const [name, elements] of weights) writer.text(name).tensor(elements);
    writer.bytes(encoded);
    this.graph = new Graph(checked(core().importModelGraph()));
    this.#encoded = encoded;
    this.#weightNames = new Set(weights.keys());
  }

  /** Keeps no view of `encoded`. */
  static import(encoded: Uint8Array): GraphFile {
    const weights = new Map<string, Tensor>();
    // Tensors that a `tidy` holds are not spilled while the later ones are read.
    const [file, made] = collect(() => {
      const rest = replacePayloads(encoded, fieldNumbersOf('GraphDef').node, (node) =>
        withoutWeight(node, weights),
      );
      return new GraphFile(rest === encoded ? new Uint8Array(rest) : rest, weights);
    });
    dispose(made);
    return file;
  }

  /** The GraphDef as the file had it, whatever has been added to the graph since. */
  toMessage(): GraphDef {
    const graphDef = decodeMessage('GraphDef', this.#encoded);
    for (const { name, attr } of graphDef.node) {
      if (!this.#weightNames.has(name)) continue;
      using elements = this.graph.operation(name).attr('value') as Tensor;
      storeElements(attr.value.value.value as TensorProto, elements);
    }
    return graphDef;
  }
}
