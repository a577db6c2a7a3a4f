// What the loader of a format is given, and gives.

import type { Transfer } from '../../files/transfer.js';
import type { SessionOptions } from '../../run/session.js';
import type { LoadedModel } from '../loaded-model.js';
import type { Model } from '../model.js';
import type { MainFile } from './main-file.js';

export interface LoadContext {
  /** For reading the model's other files. */
  readonly transfer: Transfer;
  readonly options: SessionOptions;
  readonly tags: readonly string[] | undefined;
  readonly requireWeights: boolean;
  readonly customObjects: Readonly<Record<string, unknown>>;
}

/** A module that makes a graph with its weights, or throws and leaves nothing allocated. */
export interface Loader {
  load(file: MainFile, context: LoadContext): Promise<LoadedModel | Model>;
}

/** Gives the model once `work` has made it ready. If that fails or is cancelled, it is disposed. */
export async function setUp(
  model: LoadedModel,
  transfer: Transfer,
  work: () => Promise<void>,
): Promise<LoadedModel> {
  try {
    await transfer.during(work(), () => model.session.dispose());
    return model;
  } catch (error) {
    model.dispose();
    throw error;
  }
}
