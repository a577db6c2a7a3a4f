// A model's signatures: the names under which callers feed and fetch its tensors.

import { dtypeFromEnum, type DType } from '../base/dtype.js';
import type { Graph } from '../values/graph.js';
import { fromShapeProto } from '../proto/attr-value.js';
import type { SignatureDef, TensorInfo, TensorProto } from '../generated/messages.js';
import { DataType } from '../generated/proto/types_pb.js';
import type { Shape, Tensor } from '../values/tensor.js';

/** An input or output of a signature. */
export interface SignatureTensor {
  /** Its name in `model.graph`, such as `'x:0'`. */
  readonly name: string;
  readonly dtype: DType;
  readonly shape: Shape;
  /** For a quantized tensor of a TFLite model, whose level `q` stands for `scale * (q - zeroPoint)`. */
  readonly quantization?: { readonly scale: number; readonly zeroPoint: number };
}

/** One way to run a model. */
export interface Signature {
  readonly inputs: Readonly<Record<string, SignatureTensor>>;
  readonly outputs: Readonly<Record<string, SignatureTensor>>;
}

export type Signatures = Readonly<Record<string, Signature>>;

export const DEFAULT_SIGNATURE = 'serving_default';
/** Where a SavedModel of TensorFlow 1 names the node that fills its tables. */
export const MAIN_OP_COLLECTION = 'saved_model_main_op';

/** The values of the inputs that a caller may leave out. */
export const inputDefaults = new WeakMap<Signature, Record<string, TensorProto>>();

export function describeTensor({ name, dtype, shape }: Tensor): SignatureTensor {
  return { name, dtype, shape };
}

/** A sparse or ragged tensor gives one entry for each of its parts. */
function flatten(key: string, info: TensorInfo, graph: Graph): [string, SignatureTensor][] {
  const { encoding, dtype, tensorShape } = info;
  if (encoding.case === 'compositeTensor') {
    return encoding.value.components.flatMap((part, index) =>
      flatten(`${key}/${index}`, part, graph),
    );
  }
  if (encoding.case === 'cooSparse') {
    const { indicesTensorName, valuesTensorName, denseShapeTensorName } = encoding.value;
    return [
      [`${key}/indices`, describeTensor(graph.tensor(indicesTensorName))],
      [`${key}/values`, describeTensor(graph.tensor(valuesTensorName))],
      [`${key}/dense_shape`, describeTensor(graph.tensor(denseShapeTensorName))],
    ];
  }
  const name = encoding.value ?? '';
  // Early exporters wrote nothing but the name.
  if (dtype === DataType.DT_INVALID) return [[key, describeTensor(graph.tensor(name))]];
  return [
    [
      key,
      {
        name,
        dtype: dtypeFromEnum(dtype),
        shape: tensorShape ? fromShapeProto(tensorShape) : null,
      },
    ],
  ];
}

/** A file's maps are in no order, so their entries are sorted by key. */
export function sortedEntries<T>(record: Readonly<Record<string, T>>): [string, T][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
}

export function signatureFromProto(def: SignatureDef, graph: Graph): Signature {
  const convert = (infos: Record<string, TensorInfo>) =>
    Object.fromEntries(sortedEntries(infos).flatMap(([key, info]) => flatten(key, info, graph)));
  const signature = { inputs: convert(def.inputs), outputs: convert(def.outputs) };
  inputDefaults.set(signature, def.defaults);
  return signature;
}
