// Finds the only model in a folder or an archive, at any depth and whatever lies beside it.

import { OpError, type ErrorCode } from '../../../base/errors.js';
import { fileError } from '../../../files/file-errors.js';
import { hasBytes, hasFile, type Folder, type Place } from '../../../files/folder.js';
import { isLitter } from '../../../files/litter.js';
import { STAGE, wholeModelIn } from '../../../files/staged-model.js';
import type { Transfer } from '../../../files/transfer.js';
import { KERAS_CONFIG, SAVED_MODEL_NAMES, TFJS_JSON, USUAL_NAMES } from '../main-file.js';
import { isOtherJson, sniff } from './sniff.js';

/** A file, with its path from where the search started. */
type Found = Required<Place> & { readonly path: string };

// Folders that are listed, and files that are looked into.
const MAX_LOOKS = 2000;
// Among more files than this, only those with a telling extension are looked into.
const MAX_OTHER_FILES = 100;
const MAX_LISTED = 10;

const GRAPHS = /\.(pb|pbtxt|txtpb)$/i;
const WHOLE_MODELS = /\.(h5|hdf5|keras|tflite|onnx)$/i;
/** Directly in a folder, a model of an earlier kind is taken before one of a later. */
const KINDS = [GRAPHS, WHOLE_MODELS, /\.json$/i];
const ARCHIVES = /\.(zip|gz|tgz|tar)$/i;
/** They have a model's extension, but only go with one. */
const COMPANIONS = /^(keras_metadata|fingerprint|saved_model_debug_info)\.pb$|\.weights\.h5$/i;
const KERAS_WEIGHTS = /^model\.weights\.(h5|json)$/;

const isFolder = (name: string) => name.endsWith('/');
const named = (kind: RegExp, files: Found[]) => files.filter(({ name }) => kind.test(name));

function listed(paths: readonly string[]): string {
  return paths.slice(0, MAX_LISTED).join(', ') + (paths.length > MAX_LISTED ? ' and more' : '');
}

async function namesIn(folder: Folder): Promise<string[]> {
  return (await folder.list('')).filter((name) => !isLitter(name)).sort();
}

/** The main file of a folder that is itself a model. */
async function mainFileAmong(names: string[], folder: Folder): Promise<string | undefined> {
  const hasKerasWeights = names.some((name) => KERAS_WEIGHTS.test(name));
  for (const usual of USUAL_NAMES) {
    const name = names.includes(usual) ? usual : names.find((each) => each.toLowerCase() === usual);
    if (!name || !(await hasFile(folder, name))) continue;
    // People give this name to their own notes on a model too.
    if (usual !== TFJS_JSON || !(await isOtherJson({ folder, name }))) return name;
  }
  // Many folders have files of these names. They are a model's only beside Keras's weights.
  return [KERAS_CONFIG, TFJS_JSON].find((name) => hasKerasWeights && names.includes(name));
}

/** Whether the file is all of its model, with no other that goes with it. */
async function standsAlone({ folder, name }: Found): Promise<boolean> {
  if (!GRAPHS.test(name)) return WHOLE_MODELS.test(name);
  const names = await folder.list('');
  return !names.some((each) => /^(saved_model\.|variables|assets\/)/i.test(each));
}

/** Whether they are one file under several names, as a link or a second download gives. */
async function areCopies([first, ...others]: Found[]): Promise<boolean> {
  for (const other of others) {
    const { folder, name } = other;
    const isAlike =
      folder === first.folder || ((await standsAlone(first)) && (await standsAlone(other)));
    if (!isAlike) return false;
    if (!(await hasBytes(folder, name, (await first.folder.open(first.name)).chunks))) return false;
  }
  return true;
}

function subfoldersAmong(names: string[]): string[] {
  // What a save that stopped has left is no model, though an asset may look like one.
  const parts = names.includes('variables/') ? ['variables/', 'assets/'] : [];
  const skipped = [STAGE, 'node_modules/', ...parts];
  return names.filter((name) => isFolder(name) && !name.startsWith('.') && !skipped.includes(name));
}

class Search {
  /** The main files of the folders that are models. */
  readonly folderModels: Found[] = [];
  /** Those of all other folders. */
  readonly files: Found[] = [];
  readonly #root: Folder;
  readonly #transfer: Transfer;
  readonly #kinds = new Map<Found, Awaited<ReturnType<typeof sniff>>>();
  readonly #unvisited: [parent: Folder, name: string, path: string][] = [];
  #looks = 0;

  constructor(root: Folder, transfer: Transfer) {
    this.#root = root;
    this.#transfer = transfer;
  }

  /** Notes what is directly in a folder, and gives the names. */
  async visit(given: Folder, path: string): Promise<string[]> {
    const folder = await wholeModelIn(given);
    const names = await namesIn(folder);
    const main = await mainFileAmong(names, folder);
    if (main) this.folderModels.push({ folder, name: main, path: path + main });
    else {
      for (const name of names.filter(
        (each) => !isFolder(each) && !SAVED_MODEL_NAMES.includes(each),
      ))
        this.files.push({ folder, name, path: path + name });
      for (const name of subfoldersAmong(names)) this.#unvisited.push([folder, name, path + name]);
    }
    return names;
  }

  /** Visits all the folders below, and gives the best kind of model that they have. */
  async everywhere(): Promise<Found[]> {
    for (const [parent, name, path] of this.#unvisited) {
      this.#countLook();
      // A drive has folders that only its system may read.
      await parent
        .enter?.(name)
        .then((folder) => this.visit(folder, path))
        .catch(() => undefined);
    }
    const byName = KINDS.flatMap((kind) => named(kind, this.files));
    const models = [...this.folderModels, ...(await this.those('model', byName))];
    if (models.length > 0) return models;
    const rest = this.files.length > MAX_OTHER_FILES ? named(ARCHIVES, this.files) : this.files;
    const others = await this.those('model', rest);
    return others.length > 0 ? others : this.those('archive', rest);
  }

  async those(wanted: 'model' | 'archive', files: Found[]): Promise<Found[]> {
    const found: Found[] = [];
    for (const file of files.filter(({ name }) => !COMPANIONS.test(name))) {
      if (!this.#kinds.has(file)) {
        this.#countLook();
        this.#kinds.set(file, await sniff(file));
      }
      if (this.#kinds.get(file) === wanted) found.push(file);
    }
    return found;
  }

  /** Where there is no model: a file that seems meant for one, whose loader will say what is wrong. */
  suspect(): Found | undefined {
    const files = this.files.filter(({ name }) => !COMPANIONS.test(name));
    const json = named(/\.json$/, files);
    const isKeras = String(json.map(({ name }) => name)) === `${KERAS_CONFIG},metadata.json`;
    const suspects = [
      json.filter(({ name }) => name === TFJS_JSON),
      named(GRAPHS, files),
      named(WHOLE_MODELS, files),
      // Weights alone.
      named(WHOLE_MODELS, this.files),
      isKeras ? [json[0]] : [],
    ].find(({ length }) => length > 0);
    return suspects?.length === 1 ? suspects[0] : undefined;
  }

  async only(models: Found[], code: ErrorCode, advice: string): Promise<Found | undefined> {
    if (models.length <= 1 || (await areCopies(models).catch(() => false))) return models[0];
    throw new OpError(
      code,
      `There are several models in ${this.#root.describe('')}: ` +
        `${listed(models.map(({ path }) => path).sort())}. ${advice}`,
    );
  }

  #countLook(): void {
    this.#transfer.throwIfCancelled();
    if (++this.#looks <= MAX_LOOKS) return;
    throw new OpError(
      'RESOURCE_EXHAUSTED',
      `Looking for a model in ${this.#root.describe('')} takes more folders and files than the ` +
        `limit of ${MAX_LOOKS}. Give the model's own folder or file`,
    );
  }
}

export async function findInFolder(folder: Folder, transfer: Transfer): Promise<Required<Place>> {
  const advice = "Give the model's own folder or file";
  const search = new Search(folder, transfer);
  const names = await search.visit(folder, '').catch((error: unknown) => {
    throw fileError(`read ${folder.describe('')}`, error);
  });
  let models = search.folderModels;
  for (const kind of KINDS)
    if (models.length === 0) models = await search.those('model', named(kind, search.files));
  if (models.length === 0) models = await search.everywhere();
  const onlyFile = names.length === 1 && !isFolder(names[0]) ? search.files[0] : undefined;
  const found = (await search.only(models, 'NOT_FOUND', advice)) ?? search.suspect() ?? onlyFile;
  if (found) return found;
  const held = names.length > 0 ? `, only ${listed(names)}` : '';
  throw new OpError('NOT_FOUND', `Found no model in ${folder.describe('')}${held}. ${advice}`);
}

/** No model of an archive is taken before another, since the caller cannot name one. */
export async function findInArchive(members: Folder, transfer: Transfer): Promise<Required<Place>> {
  const search = new Search(members, transfer);
  const names = await search.visit(members, '');
  const models = await search.everywhere();
  const found =
    (await search.only(models, 'INVALID_ARGUMENT', 'Unpack it, and load one of them')) ??
    search.suspect();
  if (found) return found;
  const paths = search.files.length > 0 ? search.files.map(({ path }) => path).sort() : names;
  const held = paths.length > 0 ? `only ${listed(paths)}` : 'nor anything else';
  throw new OpError(
    'INVALID_ARGUMENT',
    `${members.describe('')} is an archive that holds no model, ${held}`,
  );
}
