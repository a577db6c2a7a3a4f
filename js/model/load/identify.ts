// Tells from a file's contents which format it is in, and says what to do with those we do not run.

import { invalidArgument } from '../../base/errors.js';
import { parseExactJson } from '../../base/exact-json.js';
import { fieldsOf } from '../../proto/wire-fields.js';
import { textToBinary } from '../../proto/codec.js';

export type ModelFile =
  | { format: 'GraphDef' | 'SavedModel'; bytes: Uint8Array }
  | { format: 'TensorFlow.js'; json: Record<string, unknown> };

const EXPORT_FROM_KERAS =
  "In Python, run keras.saving.load_model(file).export('folder'), and load that folder";

const TABLE_MAGIC = '\x57\xfb\x80\x8b\x24\x75\x47\xdb';

const latin1 = (bytes: Uint8Array) => String.fromCharCode(...bytes);

/** An ONNX model starts with a number, as a SavedModel does, but has its graph in field 7. */
function isOnnx(bytes: Uint8Array): boolean {
  if (bytes[0] !== 0x08 || bytes[1] < 3) return false;
  for (const { number } of fieldsOf(bytes)) if (number === 7 || number === 8) return true;
  return false;
}

function describeForeign(bytes: Uint8Array, name: string): string | undefined {
  const start = latin1(bytes.subarray(0, 1024));
  if (start.startsWith('\x89HDF\r\n')) return `a Keras .h5 (HDF5) file. ${EXPORT_FROM_KERAS}`;
  if (
    start.startsWith('PK\x03\x04') &&
    (/\.keras$/i.test(name) || /^.{30}(metadata|config)\.json/s.test(start))
  ) {
    return `a Keras .keras file. ${EXPORT_FROM_KERAS}`;
  }
  if (start.startsWith('PK\x03\x04') && start.includes('data.pkl')) {
    return 'a PyTorch file. Convert it to a SavedModel first';
  }
  if (
    start.startsWith('PK\x03\x04') ||
    start.startsWith('\x1f\x8b') ||
    start.startsWith('ustar', 257)
  ) {
    return 'a zip, gzip or tar archive. Unpack it, and load what it holds';
  }
  if (start.startsWith('TFL3', 4)) {
    return 'a TFLite model. Load the SavedModel that it was converted from, or run it with LiteRT.js';
  }
  if (/\.onnx$/i.test(name) || isOnnx(bytes)) {
    return 'an ONNX model. Convert it to a SavedModel with onnx2tf, or run it with onnxruntime-web';
  }
  if (
    latin1(bytes.subarray(-TABLE_MAGIC.length)) === TABLE_MAGIC ||
    /\.data-\d+-of-\d+$/.test(name)
  ) {
    return "part of a checkpoint, which has no graph. Load the model's folder, or use readCheckpoint()";
  }
  if (/\.meta$/.test(name)) {
    return 'the MetaGraph of a checkpoint. In Python, restore it and export a SavedModel';
  }
  if (/^(\xff\xfe|\xfe\xff)/.test(start)) return 'text in UTF-16. Save it as UTF-8';
  return bytes.length === 0 ? 'empty' : undefined;
}

const isUnexpectedToken = ({ message }: Error) =>
  message.startsWith('Unexpected token') && !/position \d/.test(message);

/** V8 gives no position for such a token, but it ends the shortest text that fails in that way. */
function findUnexpectedToken(text: string): number {
  let [fine, failing] = [0, text.length];
  while (failing - fine > 1) {
    const length = (fine + failing) >>> 1;
    try {
      JSON.parse(text.slice(0, length));
      fine = length;
    } catch (error) {
      if (isUnexpectedToken(error as Error)) failing = length;
      else fine = length;
    }
  }
  return fine;
}

function describeSyntaxError(error: Error, text: string): string {
  // Older engines give only an offset, and for the end of the text not even that.
  const offset = isUnexpectedToken(error)
    ? findUnexpectedToken(text)
    : /position (\d+)/.exec(error.message)?.[1];
  if (offset === undefined && !/end of/i.test(error.message)) return `: ${error.message}`;
  const lines = text.slice(0, Number(offset ?? text.length)).split('\n');
  return ` at line ${lines.length}, column ${lines.at(-1)!.length + 1}: ${error.message}`;
}

function parseGraphModel(text: string): Record<string, unknown> {
  let json;
  try {
    json = parseExactJson(text) as ReturnType<typeof JSON.parse>;
  } catch (cause) {
    throw invalidArgument(`Cannot parse JSON${describeSyntaxError(cause as Error, text)}`, {
      cause,
    });
  }
  const topology = json.modelTopology;
  if (json.format === 'layers-model' || topology?.model_config || topology?.class_name) {
    throw invalidArgument(
      'This is a TensorFlow.js layers model. Load the SavedModel that Keras exports, or make a ' +
        'graph model with tensorflowjs_converter --input_format=tfjs_layers_model ' +
        '--output_format=tfjs_graph_model',
    );
  }
  if (json.class_name) throw invalidArgument(`This is a Keras configuration. ${EXPORT_FROM_KERAS}`);
  if (Array.isArray(topology?.node)) return json;
  throw invalidArgument(
    'This JSON is not a TensorFlow.js graph model: it has no modelTopology.node',
  );
}

/** Text formats come back in binary. Throws `INVALID_ARGUMENT` for anything that is not a model. */
export function identifyModel(bytes: Uint8Array, name: string): ModelFile {
  const foreign = describeForeign(bytes, name);
  if (foreign) throw invalidArgument(`This is ${foreign}`);
  // The tags of a binary file's first fields are control characters.
  const isText = bytes
    .subarray(0, 4096)
    .every((byte) => byte >= 0x20 || (byte >= 0x09 && byte <= 0x0d));
  if (!isText) {
    // Only a SavedModel has a number, its schema version, as field 1.
    const isSavedModel =
      bytes[0] === 0x08 || (bytes[0] === 0x12 && name.endsWith('saved_model.pb'));
    return { format: isSavedModel ? 'SavedModel' : 'GraphDef', bytes };
  }
  const text = new TextDecoder().decode(bytes);
  if (/^\s*\{/.test(text)) return { format: 'TensorFlow.js', json: parseGraphModel(text) };
  const firstField = /^[ \t]*(\w+)/m.exec(text)?.[1] ?? '';
  const format = /^(saved_model_schema_version|meta_graphs)$/.test(firstField)
    ? 'SavedModel'
    : 'GraphDef';
  return { format, bytes: textToBinary(format, text) };
}
