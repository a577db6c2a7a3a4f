// Tells from its start whether a file among others is a model.

import { collect, type Place } from '../../../files/folder.js';
import { MainFile } from '../main-file.js';
import { isArchive, isHdf5, isTflite } from '../marks.js';

// Enough to get past the metadata with which a model's JSON may start.
const START_BYTES = 1 << 20;

/** A line that starts a message of a GraphDef or a SavedModel. */
export const MODEL_TEXT = /^[ \t]*(node|library|versions|meta_graphs)[ \t]*(:[ \t]*)?[{<]/m;

const MODEL_NAME = /\.(pb|h5|hdf5|keras|tflite)$/i;

// A schema version, and then a MetaGraph.
const SAVED_MODEL_START = '\x08\x01\x12';

/** Whether the first field is a node, and that starts with a name and an op, as TensorFlow writes. */
function startsWithNode({ start }: MainFile): boolean {
  const name = /^\n[\x80-\xff]{0,4}[^\x80-\xff]\n([\x80-\xff]?[^\x80-\xff])([\w./>-]+)/.exec(start);
  return !!name && start[name[0].length] === '\x12';
}

function isModelJson({ text, bytes }: MainFile): boolean {
  if (/"modelTopology"\s*:\s*\{/.test(text)) return true;
  return bytes.length >= START_BYTES && /"weightsManifest"\s*:\s*\[/.test(text);
}

/** Keras writes a whole model's settings, and the group for its weights, before those. */
const holdsOnlyWeights = ({ bytes }: MainFile) =>
  !/(?<!top_level_)model_(config|weights)/.test(new TextDecoder().decode(bytes));

async function* upTo(size: number, { folder, name }: Required<Place>) {
  for await (const chunk of (await folder.open(name)).chunks) {
    yield chunk.subarray(0, size);
    if ((size -= chunk.length) <= 0) return;
  }
}

/** A file that cannot be read is neither. */
export async function sniff(place: Required<Place>): Promise<'model' | 'archive' | undefined> {
  const bytes = await collect(upTo(START_BYTES, place)).catch(() => new Uint8Array());
  const file = new MainFile({ ...place, bytes });
  if (isHdf5(file)) return holdsOnlyWeights(file) ? undefined : 'model';
  // If it is broken, its loader must say so: another model would be taken in its place.
  if (MODEL_NAME.test(file.name)) return 'model';
  if (isArchive(file)) return 'archive';
  if (/^\s*\{/.test(file.text)) return isModelJson(file) ? 'model' : undefined;
  const isModel =
    isTflite(file) ||
    startsWithNode(file) ||
    file.start.startsWith(SAVED_MODEL_START) ||
    (/\.(pbtxt|txtpb)$/i.test(file.name) && MODEL_TEXT.test(file.text));
  return isModel ? 'model' : undefined;
}
