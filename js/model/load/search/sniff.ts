// Tells from its start whether a file among others is a model.

import { collect, type Place } from '../../../files/folder.js';
import { MainFile } from '../main-file.js';
import { isArchive, isHdf5, isTflite } from '../marks.js';

// Enough to get past the metadata with which a model's JSON may start.
const START_BYTES = 1 << 20;

/** A line that starts a message of a GraphDef or a SavedModel. */
export const MODEL_TEXT = /^[ \t]*(node|library|versions|meta_graphs)[ \t]*(:[ \t]*)?[{<]/m;

/** What only the JSON of a TensorFlow.js model has. */
export const MODEL_KEYS = /"(modelTopology|weightsManifest)"\s*:|"(graph|layers)-model"/;

const MODEL_NAME = /\.(pb|h5|hdf5|keras|tflite)$/i;

// A schema version, and then a MetaGraph.
const SAVED_MODEL_START = '\x08\x01\x12';

/** Whether the first field is a node, and that starts with a name and an op, as TensorFlow writes. */
function startsWithNode({ start }: MainFile): boolean {
  const name = /^\n[\x80-\xff]{0,4}[^\x80-\xff]\n([\x80-\xff]?[^\x80-\xff])([\w./>-]+)/.exec(start);
  return !!name && start[name[0].length] === '\x12';
}

export function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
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

async function startOf(place: Required<Place>): Promise<MainFile> {
  const bytes = await collect(upTo(START_BYTES, place)).catch(() => new Uint8Array());
  return new MainFile({ ...place, bytes });
}

/** Whether it is whole JSON that is not TensorFlow.js's. One that is broken may be a model. */
export async function isOtherJson(place: Required<Place>): Promise<boolean> {
  const { text } = await startOf(place);
  return !MODEL_KEYS.test(text) && isJson(text);
}

/** A file that cannot be read is neither. */
export async function sniff(place: Required<Place>): Promise<'model' | 'archive' | undefined> {
  const file = await startOf(place);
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
