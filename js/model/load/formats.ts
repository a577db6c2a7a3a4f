// The table of formats. Every page has this file, so an entry only looks at a few bytes; its loader
// is imported when a file needs it.

import { WireType } from '@bufbuild/protobuf/wire';
import { MAIN_FILE } from '../../files/staged-model.js';
import { fieldNumbersOf } from '../../proto/schema.js';
import { fieldsOf } from '../../proto/wire-fields.js';
import type { Loader } from './loader.js';
import { latin1, type MainFile } from './main-file.js';
import { isHdf5, isKerasArchive, isPyTorch, isTflite } from './marks.js';

export type Format = {
  /** It follows "This is". */
  readonly what: string;
  recognises(file: MainFile): boolean;
} & (
  | {
      /** Its loader builds a graph with code that the lite edition gets on demand. */
      readonly needsExtraPart?: boolean;
      importLoader(): Promise<Loader>;
    }
  | {
      /** For a format that is not run: what to do instead. */
      readonly advice: string;
    }
);

const TABLE_MAGIC = '\x57\xfb\x80\x8b\x24\x75\x47\xdb';

/** An ONNX model starts with a number, as a SavedModel does, but has its graph in field 7. */
function isOnnx({ bytes, name }: MainFile): boolean {
  if (/\.onnx$/i.test(name)) return true;
  if (bytes[0] !== 0x08 || bytes[1] < 3) return false;
  try {
    for (const { number } of fieldsOf(bytes)) if (number === 7 || number === 8) return true;
  } catch {
    // It is no message at all, or a SavedModel whose loader will say what is wrong.
  }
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
    (startsWith(metaGraphs, WireType.LengthDelimited) && name.toLowerCase().endsWith(MAIN_FILE))
  );
}

const isJson = ({ text }: MainFile) => /^\s*\{/.test(text);

// These go by keys and do not parse: Python's JSON may hold NaN, and the loader reports any mistake.
const isKerasJson = (file: MainFile) => isJson(file) && /"class_name"\s*:/.test(file.text);
const hasTfjsKeys = ({ text }: MainFile) => /"(modelTopology|weightsManifest)"\s*:/.test(text);

function isLayersModel(file: MainFile): boolean {
  if (!isJson(file)) return false;
  if (/"format"\s*:\s*"layers-model"/.test(file.text)) return true;
  return isKerasJson(file) && hasTfjsKeys(file) && !/"node"\s*:\s*\[/.test(file.text);
}

/** The first that recognises a file is its format. Archives have been unpacked by then. */
export const FORMATS: readonly Format[] = [
  {
    what: 'a Keras .h5 (HDF5) file',
    recognises: isHdf5,
    needsExtraPart: true,
    importLoader: () => import('../../keras/files/load-h5.js'),
  },
  {
    what: 'a Keras .keras file',
    recognises: isKerasArchive,
    needsExtraPart: true,
    importLoader: () => import('../../keras/files/load-archive.js'),
  },
  {
    what: 'a PyTorch file',
    recognises: isPyTorch,
    advice: 'Convert it to a SavedModel first',
  },
  {
    what: 'a TFLite model',
    recognises: isTflite,
    needsExtraPart: true,
    importLoader: () => import('../../tflite/load.js'),
  },
  {
    what: 'part of a SavedModel, which has no graph',
    recognises: ({ name }) => /^(keras_metadata|fingerprint)\.pb$/.test(name),
    advice: "Load the model's folder",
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
    recognises: isSavedModel,
    importLoader: () => import('./saved-model.js'),
  },
  {
    what: 'a TensorFlow.js layers model',
    recognises: isLayersModel,
    needsExtraPart: true,
    importLoader: () => import('../../keras/files/load-tfjs.js'),
  },
  {
    what: 'a Keras configuration',
    recognises: (file) => isKerasJson(file) && !hasTfjsKeys(file),
    needsExtraPart: true,
    importLoader: () => import('../../keras/files/load-archive.js'),
  },
  {
    what: "a list of weights' shards, and not the model that they belong to",
    recognises: ({ name, start }) =>
      name.endsWith('.weights.json') || /^\s*\[\s*\{\s*"(paths|weights)"/.test(start),
    advice: "Load the model's folder, or its config.json or model.json",
  },
  {
    what: 'a TensorFlow.js graph model',
    recognises: isJson,
    importLoader: () => import('./tfjs-model.js'),
  },
  {
    what: 'named like a Keras file, but is neither a zip archive nor HDF5',
    recognises: ({ name }) => /\.(keras|h5|hdf5)$/i.test(name),
    advice: 'Copy or download the model again',
  },
  {
    what: 'named like a TFLite model, but does not start like one',
    recognises: ({ name }) => /\.tflite$/i.test(name),
    advice: 'Copy or download the model again',
  },
  {
    // It has no mark of its own, so it comes last.
    what: 'a frozen graph',
    recognises: () => true,
    importLoader: () => import('./frozen-graph.js'),
  },
];
