// loadModel: finds a model's main file, and hands it to the loader of its format.

import { describeValue, hasCode, invalidArgument } from '../../base/errors.js';
import type { FileSource } from '../../platform/locate.js';
import { PageError } from '../../files/stand-in.js';
import { Transfer, TRANSFER_OPTIONS, type TransferOptions } from '../../files/transfer.js';
import { isPlainObject } from '../../trace/nest.js';
import type { Tensor } from '../../values/tensor.js';
import { init, loadPart } from '../../wasm/init.js';
import { checkOptions } from '../../base/options.js';
import type { SessionOptions } from '../../run/session.js';
import { noteLoadedCounters } from '../../run/step-counts.js';
import type { KerasModel } from '../../keras/model/keras-model.js';
import { Model } from '../model.js';
import { findMainFile } from './find-main-file.js';
import { FORMATS } from './formats.js';
import { importCode } from './import-code.js';
import type { Loader } from './loader.js';
import type { MainFile } from './main-file.js';

/** Options for `loadModel`. */
export interface LoadModelOptions extends SessionOptions, TransferOptions {
  /** Which graph of a SavedModel to load. By default the one tagged `serve`, or the only one. */
  tags?: string | readonly string[];
  /**
   * What a Keras file names and does not hold, by those names: for a layer, a class that extends
   * `tl.keras.Layer` or a function of tensors; for an activation, a function.
   */
  customObjects?: Readonly<Record<string, CustomObject>>;
  /**
   * With `false`, a SavedModel whose checkpoint or assets are absent loads all the same, to show its
   * `graph` and `signatures`. Whatever needs a missing value then throws `model.missingWeights`.
   */
  requireWeights?: boolean;
}

/** Any value. The first kind gives the parameters of a function that is written in place a type. */
type CustomObject =
  | ((inputs: Tensor, settings: Record<string, unknown>) => unknown)
  | NonNullable<unknown>
  | null
  | undefined;

function checkTags(tags: LoadModelOptions['tags']): string[] | undefined {
  const list = tags === undefined ? undefined : [tags].flat();
  if (!list || list.every((tag) => typeof tag === 'string')) return list;
  throw invalidArgument(`tags must be a string or an array of them, but is ${describeValue(tags)}`);
}

function checkCustomObjects(given: unknown): Record<string, unknown> {
  if (isPlainObject(given)) return given;
  throw invalidArgument(`customObjects must be a plain object, but is ${describeValue(given)}`);
}

function checkRequireWeights(given: unknown): boolean {
  if (typeof given === 'boolean') return given;
  throw invalidArgument(`requireWeights must be true or false, but is ${describeValue(given)}`);
}

async function loaderOf(file: MainFile): Promise<Loader> {
  const format = file.within(() => {
    const found = FORMATS.find((each) => each.recognises(file))!;
    if ('advice' in found) throw invalidArgument(`This is ${found.what}. ${found.advice}`);
    return found;
  });
  const [loader] = await Promise.all([
    importCode(`loads ${format.what}`, format.importLoader),
    format.needsExtraPart && loadPart('extra'),
  ]);
  return loader;
}

/** A loader's complaint about a file that is no model at all would only puzzle. */
async function refuse(error: unknown, file?: MainFile): Promise<never> {
  if (!hasCode(error, 'INVALID_ARGUMENT') || !(file || error instanceof PageError)) throw error;
  const code = await import('./not-a-model.js').catch(() => undefined);
  throw code?.explainRefusal(error, file) ?? error;
}

/** Loads a Keras file, as a model that can also be taken apart and trained. */
export function loadModel(
  source: `${string}.${'keras' | 'h5' | 'hdf5'}`,
  options?: LoadModelOptions,
): Promise<KerasModel>;
/**
 * Loads a SavedModel, a frozen GraphDef in binary or text, a TensorFlow.js model, a TFLite model or a
 * Keras file, or a zip, tar or gzip archive of one. A Keras file or a layers model gives a
 * `tl.keras.KerasModel`, which `Loaded` can say.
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
    'requireWeights',
    ...TRANSFER_OPTIONS,
  );
  const { tags, onProgress, signal, fetch } = options;
  const customObjects = checkCustomObjects(options.customObjects ?? {});
  const requireWeights = checkRequireWeights(options.requireWeights ?? true);
  using transfer = new Transfer({ onProgress, signal, fetch }, 'NOT_FOUND');
  const context = { transfer, options, tags: checkTags(tags), customObjects, requireWeights };
  // The main file downloads beside the `.wasm`.
  const reading = findMainFile(source, transfer).catch(refuse);
  const [file] = await transfer.until(Promise.all([reading, init()]));
  const loader = await transfer.until(loaderOf(file));
  const loaded = await loader.load(file, context).catch((error: unknown) => refuse(error, file));
  if (signal?.aborted) loaded.dispose();
  transfer.throwIfCancelled();
  if (loaded instanceof Model) return loaded;
  if (options.device === 'webgpu') noteLoadedCounters(loaded.graph, loaded.usableVariables);
  return new Model(loaded);
}
