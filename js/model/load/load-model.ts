// loadModel: finds a model's main file, and hands it to the loader of its format.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { hasFile, type Folder, type Place } from '../../files/folder.js';
import { locateSource, type FileSource } from '../../files/locate.js';
import { inFile, isMissing, Transfer, type TransferOptions } from '../../files/transfer.js';
import { init } from '../../wasm/init.js';
import { checkOptions } from '../../base/options.js';
import type { SessionOptions } from '../../run/session.js';
import { GraphFile } from './graph-file.js';
import { identifyModel } from './identify.js';
import { LoadedModel } from '../loaded-model.js';
import { Model } from '../model.js';
import { SavedModelFile } from '../saved-model-file.js';
import { LoadedSavedModel } from './saved-model.js';
import { MAIN_FILE, stagedIn, wholeModelIn } from '../staged-model.js';
import { loadTfjsModel } from './tfjs-model.js';

/** Options for `loadModel`. */
export interface LoadModelOptions extends SessionOptions, TransferOptions {
  /** Which graph of a SavedModel to load. By default the one tagged `serve`, or the only one. */
  tags?: string | readonly string[];
}

const MAIN_FILES = [MAIN_FILE, 'saved_model.pbtxt', 'model.json'];
// In a folder with none of those, the only file of the first kind that it has.
const OTHER_FILES = [
  /\.(pb|pbtxt|txtpb)$/i,
  /\.(h5|hdf5|keras|tflite|onnx)$/i,
  /\.json$/i,
  /[^/]$/,
];

async function mainFilesOf(folder: Folder): Promise<string[]> {
  if (folder.isRemote) return MAIN_FILES;
  // Reading a file that cannot be opened will say why.
  for (const name of MAIN_FILES) if (await hasFile(folder, name).catch(() => true)) return [name];
  const names = (await folder.list('')).filter((name) => !MAIN_FILES.includes(name)).sort();
  const candidates = OTHER_FILES.map((kind) => names.filter((name) => kind.test(name))).find(
    ({ length }) => length > 0,
  );
  if (candidates?.length === 1) return candidates;
  const held =
    names.length > 0
      ? `, only ${names.slice(0, 10).join(', ')}${names.length > 10 ? ' and more' : ''}`
      : '';
  throw new OpError(
    'NOT_FOUND',
    `Found no ${MAIN_FILES.join(' or ')} in ${folder.describe('')}${held}. ` +
      "Give the model's own folder or file",
  );
}

const mayBeStaged = ({ name }: Place) => name === undefined || name === MAIN_FILE;

async function candidatesAt(place: Place): Promise<Required<Place>[]> {
  const folder = mayBeStaged(place) ? await wholeModelIn(place.folder) : place.folder;
  const names = place.name === undefined ? await mainFilesOf(folder) : [place.name];
  return names.map((name) => ({ folder, name }));
}

async function readMainFile(places: readonly Place[], transfer: Transfer) {
  const candidates = await Promise.all(places.map(candidatesAt));
  try {
    return await transfer.readFirst(candidates.flat(), 'model');
  } catch (error) {
    // A server is asked for a staged model only once it has no other.
    const served = places.find((place) => place.folder.isRemote && mayBeStaged(place));
    if (!served || !isMissing(error, served.folder)) throw error;
    const staged = { folder: stagedIn(served.folder), name: MAIN_FILE };
    return transfer.readFirst([staged], 'model').catch(() => {
      transfer.throwIfCancelled();
      throw error;
    });
  }
}

function checkTags(tags: LoadModelOptions['tags']): string[] | undefined {
  const list = tags === undefined ? undefined : [tags].flat();
  if (!list || list.every((tag) => typeof tag === 'string')) return list;
  throw invalidArgument(`tags must be a string or an array of them, but is ${describeValue(tags)}`);
}

/** A frozen graph cannot say how to fill its tables, but the node for that has a usual name. */
async function loadFrozenGraph(
  file: GraphFile,
  transfer: Transfer,
  options: SessionOptions,
): Promise<LoadedModel> {
  const model = new LoadedModel(file, options);
  try {
    const initializer = file.findOperation('init_all_tables');
    model.initializer = initializer?.name;
    if (initializer)
      await transfer.during(model.prepare(initializer, undefined, true), () =>
        model.session.dispose(),
      );
    return model;
  } catch (error) {
    model.dispose();
    throw error;
  }
}

async function load(
  source: FileSource,
  transfer: Transfer,
  options: SessionOptions,
  tags?: string[],
): Promise<LoadedModel> {
  const { folder, name, bytes } = await readMainFile(await locateSource(source), transfer);
  const where = folder.describe(name);
  const file = inFile(where, () => identifyModel(bytes, name));
  if (file.format === 'TensorFlow.js')
    return loadTfjsModel(file.json, { folder, name }, transfer, options);
  if (file.format === 'GraphDef') {
    const graphFile = inFile(where, () => GraphFile.import(file.bytes));
    if (graphFile.graph.native.numOperations() > 0)
      return loadFrozenGraph(graphFile, transfer, options);
    graphFile.graph.dispose();
    throw invalidArgument(`${where}: This is not a model: it has no nodes`);
  }
  const model = inFile(where, () => {
    const [savedModel, graphDef] = SavedModelFile.split(file.bytes, tags);
    return new LoadedSavedModel(savedModel, GraphFile.import(graphDef), folder, options);
  });
  try {
    await transfer.during(model.load(folder, transfer), () => model.session.dispose());
    return model;
  } catch (error) {
    model.dispose();
    throw error;
  }
}

/**
 * Loads a SavedModel, a frozen GraphDef in binary or text, or a TensorFlow.js graph model.
 *
 * @example
 * const model = await tl.loadModel('https://example.com/models/classifier/', {
 *   onProgress: ({ loaded, total }) => console.log(loaded / total),
 * });
 * const outputs = model.run({ x: [[1, 2]] });
 */
export async function loadModel(
  source: FileSource,
  options: LoadModelOptions = {},
): Promise<Model> {
  checkOptions('loadModel()', options, 'device', 'optimize', 'tags', 'onProgress', 'signal');
  const { tags, onProgress, signal } = options;
  using transfer = new Transfer({ onProgress, signal }, 'NOT_FOUND');
  await init();
  const loaded = await load(source, transfer, options, checkTags(tags));
  if (signal?.aborted) loaded.dispose();
  transfer.throwIfCancelled();
  return new Model(loaded);
}
