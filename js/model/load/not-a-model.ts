// Tells a file that is no model from a model with a mistake in it, once a loader has refused it.

import { invalidArgument, type OpError } from '../../base/errors.js';
import type { MainFile } from './main-file.js';
import { isHdf5, isTflite, isZip } from './marks.js';
import { isJson, MODEL_KEYS, MODEL_TEXT } from './search/sniff.js';

const OPENED =
  'Tensorloom opens a SavedModel, a frozen graph (.pb or .pbtxt), a TensorFlow.js model, a .tflite, ' +
  '.keras or .h5 file, and a zip, tar or gzip archive of one';

const OTHER_KINDS = [
  ['\xff\xd8\xff', 'a JPEG picture'],
  ['\x89PNG', 'a PNG picture'],
  ['GIF8', 'a GIF picture'],
  ['%PDF', 'a PDF document'],
  ['\x93NUMPY', 'a NumPy array'],
  ['7z\xbc\xaf', 'a 7z archive'],
  ['Rar!', 'a RAR archive'],
  ['\xfd7zXZ', 'an xz archive'],
  ['BZh', 'a bzip2 archive'],
  ['(\xb5/\xfd', 'a Zstandard archive'],
  ['PK\x07\x08', 'one part of a split zip archive'],
];

const PROTO_NAME = /\.(pb|pbtxt|txtpb)$/i;

// By the tag of a first field, those that may come after its length or number.
const FOLLOWING_TAGS: Partial<Record<number, number[]>> = {
  0x08: [0x12], // A schema version, and a MetaGraph.
  0x0a: [0x0a, 0x12], // A node, and its name or op.
  0x12: [0x0a, 0x12], // A library or a MetaGraph, and its first part.
  0x22: [0x08], // Versions, and the producer's.
};

const startsAnObject = (text: string) => /^\s*\{/.test(text);

function resemblesJsonModel({ text, name }: MainFile): boolean {
  if (MODEL_KEYS.test(text)) return true;
  const hasKey = (key: string) => text.includes(`"${key}"`);
  if (isJson(text)) return hasKey('class_name') && hasKey('config');
  return hasKey('class_name') || /^(model|config)\.json$/i.test(name);
}

/** Whether it starts with a field of a GraphDef or a SavedModel, and what follows fits that. */
function resemblesMessage({ bytes }: MainFile): boolean {
  let at = 1;
  while (at < 5 && bytes[at] >= 0x80) at++;
  const nextTags = FOLLOWING_TAGS[bytes[0]];
  return !!nextTags && (at + 1 >= bytes.length || nextTags.includes(bytes[at + 1]));
}

function resemblesModel(file: MainFile): boolean {
  const { text, name, isText } = file;
  if (isHdf5(file) || isTflite(file) || isZip(file)) return true;
  if (startsAnObject(text)) return resemblesJsonModel(file);
  if (MODEL_TEXT.test(text) || /\bop: ?["']|^saved_model_schema_version/m.test(text)) return true;
  return (!isText || PROTO_NAME.test(name)) && resemblesMessage(file);
}

function kindOf({ start, text, isText }: MainFile): string | undefined {
  const known = OTHER_KINDS.find(([mark]) => start.startsWith(mark))?.[1];
  if (known || !isText) return known;
  return isJson(text) ? 'other JSON' : 'text';
}

/** What to throw for a file that was refused with `error`. Without one, it was an HTML page. */
export function explainRefusal(error: OpError, file?: MainFile): OpError {
  const options = { cause: error };
  if (!file) return invalidArgument(`${error.message}. A page is not a model. ${OPENED}`, options);
  if (resemblesModel(file)) return error;
  const where = `${file.folder.describe(file.name)}: `;
  const kind = kindOf(file);
  // It may be meant for a model after all, and then the parser's complaint helps.
  const mayBeMeant = PROTO_NAME.test(file.name) || (kind === 'text' && startsAnObject(file.text));
  const complaint = mayBeMeant ? `. Read as a model: ${error.message.replace(where, '')}` : '';
  return invalidArgument(
    `${where}This is not a model${kind ? `, but ${kind}` : ''}. ${OPENED}${complaint}`,
    options,
  );
}
