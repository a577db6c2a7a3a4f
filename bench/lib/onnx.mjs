// Writes ONNX models, with the schema that onnxruntime-web ships but does not export.
import schema from '../node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js';

const { onnx } = schema;
const { FLOAT, INT32, INT64 } = onnx.TensorProto.DataType;
const DATA_TYPES = { float32: FLOAT, int32: INT32, int64: INT64 };
const EXTENSIONS = 'com.microsoft';

/** `attrs` holds integers, lists of them, fractions, and `{ float }` for a whole one. */
export function node(opType, input, output, attrs = {}) {
  const { FLOAT, INT, INTS } = onnx.AttributeProto.AttributeType;
  const attribute = Object.entries(attrs).map(([name, value]) => {
    if (Array.isArray(value)) return { name, type: INTS, ints: value };
    return Number.isInteger(value)
      ? { name, type: INT, i: value }
      : { name, type: FLOAT, f: value.float ?? value };
  });
  return { opType, input, output: [output], attribute };
}

/** A node of one of onnxruntime's own ops. */
export const extensionNode = (...args) => ({ ...node(...args), domain: EXTENSIONS });

/** `nodes` end in `y` and any more `outputs`. `residents` and `feeds` hold onnxruntime's tensors. */
export function encodeModel(nodes, residents, feeds, { opset = 18, outputs = [] } = {}) {
  const graph = {
    name: 'workload',
    node: nodes,
    initializer: Object.entries(residents).map(([name, { type, dims, data }]) => ({
      name,
      dims,
      dataType: DATA_TYPES[type],
      rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
    })),
    input: Object.entries(feeds).map(([name, { type, dims }]) => {
      const shape = { dim: dims.map((dimValue) => ({ dimValue })) };
      return { name, type: { tensorType: { elemType: DATA_TYPES[type], shape } } };
    }),
    output: ['y', ...outputs].map((name) => ({ name, type: { tensorType: { elemType: FLOAT } } })),
  };
  return onnx.ModelProto.encode({
    irVersion: 8,
    opsetImport: [{ version: opset }, { domain: EXTENSIONS, version: 1 }],
    graph,
  }).finish();
}
