// loadModel: finds a model's main file, and hands it to the loader of its format.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { hasFile, type Folder, type Place } from '../../files/folder.js';
import { locateSource, type FileSource } from '../../platform/locate.js';
import { MAIN_FILE, stagedIn, wholeModelIn } from '../../files/staged-model.js';
import { mayBeMissing } from '../../files/absence.js';
import { Transfer, TRANSFER_OPTIONS, type TransferOptions } from '../../files/transfer.js';
import { isPlainObject } from '../../trace/nest.js';
import type { Tensor } from '../../values/tensor.js';
import { init, loadPart } from '../../wasm/init.js';
import { checkOptions } from '../../base/options.js';
import type { SessionOptions } from '../../run/session.js';
import { noteLoadedCounters } from '../../run/step-counts.js';
import type { KerasModel } from '../../keras/model/keras-model.js';
import { Model } from '../model.js';
import { FORMATS, type Format } from './formats.js';
import type { Loader } from './loader.js';
import { MainFile } from './main-file.js';

/** Options for `loadModel`. */
export interface LoadModelOptions extends SessionOptions, TransferOptions {
  /** Which graph of a SavedModel to load. By default the one tagged `serve`, or the only one. */
  tags?: string | readonly string[];
  /**
   * What a Keras file names and does not hold, by those names: for a layer, a class that extends
   * `tl.keras.Layer` or a function of tensors; for an activation, a function.
   */
  customObjects?: Readonly<Record<string, CustomObject>>;
}

/** Any value. The first kind gives the parameters of a function that is written in place a type. */
type CustomObject =
  | ((inputs: Tensor, settings: Record<string, unknown>) => unknown)
  | NonNullable<unknown>
  | null
  | undefined;

// In a folder with no file of a usual name, the only file of the first kind that it has.
const OTHER_FILES = [
  /\.(pb|pbtxt|txtpb)$/i,
  /\.(h5|hdf5|keras|tflite|onnx)$/i,
  /\.json$/i,
  /[^/]$/,
];

// Many folders have a file of this name. It is a model's only beside Keras's weights.
const KERAS_CONFIG = 'config.json';
const KERAS_WEIGHTS = /^model\.weights\.(h5|json)$/;

async function mainFilesOf(folder: Folder): Promise<string[]> {
  const usual = FORMATS.flatMap(({ usualNames }) => usualNames ?? []);
  if (folder.isRemote) return usual;
  // Reading a file that cannot be opened will say why.
  for (const name of usual) if (await hasFile(folder, name).catch(() => true)) return [name];
  const names = (await folder.list('')).filter((name) => !usual.includes(name)).sort();
  const hasKerasWeights = names.some((name) => KERAS_WEIGHTS.test(name));
  if (hasKerasWeights && names.includes(KERAS_CONFIG)) return [KERAS_CONFIG];
  const candidates = OTHER_FILES.map((kind) => names.filter((name) => kind.test(name))).find(
    ({ length }) => length > 0,
  );
  if (candidates?.length === 1) return candidates;
  // Its loader will say what is missing.
  if (String(candidates) === `${KERAS_CONFIG},metadata.json`) return [KERAS_CONFIG];
  const held =
    names.length > 0
      ? `, only ${names.slice(0, 10).join(', ')}${names.length > 10 ? ' and more' : ''}`
      : '';
  throw new OpError(
    'NOT_FOUND',
    `Found no ${usual.join(' or ')} in ${folder.describe('')}${held}. ` +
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
    // A server is asked for the rarer forms only once it has no other.
    const served = places.find((place) => place.folder.isRemote && mayBeStaged(place));
    if (!served || !mayBeMissing(error, served.folder)) throw error;
    const staged = { folder: stagedIn(served.folder), name: MAIN_FILE };
    const unzipped = served.name ? [] : [{ folder: served.folder, name: KERAS_CONFIG }];
    return transfer.readFirst([staged, ...unzipped], 'model').catch(() => {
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

function checkCustomObjects(given: unknown): Record<string, unknown> {
  if (isPlainObject(given)) return given;
  throw invalidArgument(`customObjects must be a plain object, but is ${describeValue(given)}`);
}

async function loaderOf(file: MainFile): Promise<Loader> {
  const format = file.within(() => {
    const found = FORMATS.find((each) => each.recognises(file))!;
    if ('advice' in found) throw invalidArgument(`This is ${found.what}. ${found.advice}`);
    return found;
  });
  const [loader] = await Promise.all([
    importLoader(format),
    format.needsExtraPart && loadPart('extra'),
  ]);
  return loader;
}

async function importLoader(format: Extract<Format, { importLoader: unknown }>): Promise<Loader> {
  try {
    return await format.importLoader();
  } catch (cause) {
    throw new OpError(
      'UNAVAILABLE',
      `Cannot fetch the code that loads ${format.what}. All the .js files of the package's dist/, ` +
        `or of your bundle, must be served together. ${(cause as Error).message}`,
      { cause },
    );
  }
}

/** Loads a Keras file, as a model that can also be taken apart and trained. */
export function loadModel(
  source: `${string}.${'keras' | 'h5' | 'hdf5'}`,
  options?: LoadModelOptions,
): Promise<KerasModel>;
/**
 * Loads a SavedModel, a frozen GraphDef in binary or text, a TensorFlow.js model, a TFLite model or a
 * Keras file. A Keras file or a layers model gives a `tl.keras.KerasModel`, which `Loaded` can say.
 *
 * @example
 * const model = await tl.loadModel('https://example.com/models/classifier/', {
 *   onProgress: ({ loaded, total }) => console.log(loaded / total),
 * });
 * const outputs = model.run({ x: [[1, 2]] });
 */
export function loadModel<Loaded extends Model = Model>(
  source: FileSource,
  options?: LoadModelOptions,
): Promise<Loaded>;
export async function loadModel(
  source: FileSource,
  options: LoadModelOptions = {},
): Promise<Model> {
  checkOptions(
    'loadModel()',
    options,
    'device',
    'optimize',
    'tags',
    'customObjects',
    ...TRANSFER_OPTIONS,
  );
  const { tags, onProgress, signal, fetch } = options;
  const customObjects = checkCustomObjects(options.customObjects ?? {});
  using transfer = new Transfer({ onProgress, signal, fetch }, 'NOT_FOUND');
  const context = { transfer, options, tags: checkTags(tags), customObjects };
  // The main file downloads beside the `.wasm`.
  const reading = locateSource(source).then((places) => readMainFile(places, transfer));
  const [found] = await transfer.until(Promise.all([reading, init()]));
  const file = new MainFile(found);
  const loader = await transfer.until(loaderOf(file));
  const loaded = await loader.load(file, context);
  if (signal?.aborted) loaded.dispose();
  transfer.throwIfCancelled();
  if (loaded instanceof Model) return loaded;
  if (options.device === 'webgpu') noteLoadedCounters(loaded.graph, loaded.variables);
  return new Model(loaded);
}
