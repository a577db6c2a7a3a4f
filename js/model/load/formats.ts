// The table of formats. Every page has this file, so an entry only looks at a few bytes; its loader
// is imported when a file needs it.

import { WireType } from '@bufbuild/protobuf/wire';
import { MAIN_FILE } from '../../files/staged-model.js';
import { fieldNumbersOf } from '../../proto/schema.js';
import { fieldsOf } from '../../proto/wire-fields.js';
import type { Loader } from './loader.js';
import { latin1, type MainFile } from './main-file.js';

export type Format = {
  /** It follows "This is". */
  readonly what: string;
  /** The names that its main file has in a folder. */
  readonly usualNames?: readonly string[];
  recognises(file: MainFile): boolean;
} & (
  | { importLoader(): Promise<Loader> }
  | {
      /** For a format that is not run: what to do instead. */
      readonly advice: string;
    }
);

const EXPORT_FROM_KERAS =
  "In Python, run keras.saving.load_model(file).export('folder'), and load that folder";

const ZIP_MAGIC = 'PK\x03\x04';
const TABLE_MAGIC = '\x57\xfb\x80\x8b\x24\x75\x47\xdb';

/** An ONNX model starts with a number, as a SavedModel does, but has its graph in field 7. */
function isOnnx({ bytes, name }: MainFile): boolean {
  if (/\.onnx$/i.test(name)) return true;
  if (bytes[0] !== 0x08 || bytes[1] < 3) return false;
  for (const { number } of fieldsOf(bytes)) if (number === 7 || number === 8) return true;
  return false;
}

function isSavedModel({ bytes, name, isText, text }: MainFile): boolean {
  if (isText) {
    const firstField = /^[ \t]*(\w+)/m.exec(text)?.[1];
    return firstField === 'saved_model_schema_version' || firstField === 'meta_graphs';
  }
  const startsWith = (field: number, type: WireType) => bytes[0] === ((field << 3) | type);
  const { savedModelSchemaVersion, metaGraphs } = fieldNumbersOf('SavedModel');
  // A GraphDef cannot start with that number, but may with its library.
  return (
    startsWith(savedModelSchemaVersion, WireType.Varint) ||
    (startsWith(metaGraphs, WireType.LengthDelimited) && name.endsWith(MAIN_FILE))
  );
}

const isJson = ({ text }: MainFile) => /^\s*\{/.test(text);

interface KerasJson {
  format?: unknown;
  class_name?: unknown;
  modelTopology?: { model_config?: unknown; class_name?: unknown };
}

/** Empty unless the file is valid JSON with words of Keras's. A graph model is not parsed twice. */
function kerasJson(file: MainFile): KerasJson {
  if (!isJson(file) || !/"(layers-model|model_config|class_name)"/.test(file.text)) return {};
  try {
    return JSON.parse(file.text) as KerasJson;
  } catch {
    return {};
  }
}

function isLayersModel(file: MainFile): boolean {
  const { format, modelTopology: topology } = kerasJson(file);
  return format === 'layers-model' || Boolean(topology?.model_config || topology?.class_name);
}

/** The first that recognises a file is its format. */
export const FORMATS: readonly Format[] = [
  {
    what: 'a Keras .h5 (HDF5) file',
    recognises: ({ start }) => start.startsWith('\x89HDF\r\n'),
    importLoader: () => import('../../keras/files/load-h5.js'),
  },
  {
    what: 'a Keras .keras file',
    recognises: ({ start, name }) =>
      start.startsWith(ZIP_MAGIC) &&
      (/\.keras$/i.test(name) || /^.{30}(metadata|config)\.json/s.test(start)),
    importLoader: () => import('../../keras/files/load-archive.js'),
  },
  {
    what: 'a PyTorch file',
    recognises: ({ start }) => start.startsWith(ZIP_MAGIC) && start.includes('data.pkl'),
    advice: 'Convert it to a SavedModel first',
  },
  {
    what: 'a zip, gzip or tar archive',
    recognises: ({ start }) =>
      start.startsWith(ZIP_MAGIC) || start.startsWith('\x1f\x8b') || start.startsWith('ustar', 257),
    advice: 'Unpack it, and load what it holds',
  },
  {
    what: 'a TFLite model',
    recognises: ({ start }) => start.startsWith('TFL3', 4),
    advice: 'Load the SavedModel that it was converted from, or run it with LiteRT.js',
  },
  {
    what: 'an ONNX model',
    recognises: isOnnx,
    advice: 'Convert it to a SavedModel with onnx2tf, or run it with onnxruntime-web',
  },
  {
    what: 'part of a checkpoint, which has no graph',
    recognises: ({ bytes, name }) =>
      latin1(bytes.subarray(-TABLE_MAGIC.length)) === TABLE_MAGIC ||
      /\.data-\d+-of-\d+$/.test(name),
    advice: "Load the model's folder, or use readCheckpoint()",
  },
  {
    what: 'the MetaGraph of a checkpoint',
    recognises: ({ name }) => name.endsWith('.meta'),
    advice: 'In Python, restore it and export a SavedModel',
  },
  {
    what: 'text in UTF-16',
    recognises: ({ start }) => /^(\xff\xfe|\xfe\xff)/.test(start),
    advice: 'Save it as UTF-8',
  },
  {
    what: 'empty',
    recognises: ({ bytes }) => bytes.length === 0,
    advice: 'Copy or download the model again',
  },
  {
    what: 'a SavedModel',
    usualNames: [MAIN_FILE, 'saved_model.pbtxt'],
    recognises: isSavedModel,
    importLoader: () => import('./saved-model.js'),
  },
  {
    what: 'a TensorFlow.js layers model',
    recognises: isLayersModel,
    importLoader: () => import('../../keras/files/load-tfjs.js'),
  },
  {
    what: 'a Keras configuration',
    recognises: (file) => Boolean(kerasJson(file).class_name),
    advice: EXPORT_FROM_KERAS,
  },
  {
    what: 'a TensorFlow.js graph model',
    usualNames: ['model.json'],
    recognises: isJson,
    importLoader: () => import('./tfjs-model.js'),
  },
  {
    // It has no mark of its own, so it comes last.
    what: 'a frozen graph',
    recognises: () => true,
    importLoader: () => import('./frozen-graph.js'),
  },
];
