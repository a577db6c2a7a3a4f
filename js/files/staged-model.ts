// Replaces a SavedModel, which is several files, in one step. The new model is first written whole
// into a subfolder. Removing the old main file is the step: from then on loading takes the staged
// model, and TensorFlow finds none, until the files are all in place and the main file is back.

import {
  filesBelow,
  hasBytes,
  hasFile,
  type Folder,
  type Requests,
  type WritableFolder,
} from './folder.js';

export const MAIN_FILE = 'saved_model.pb';
export const STAGE = 'saved_model.staged/';

// In this order, since the binary file is read first.
const MAIN_FILES = ['saved_model.pbtxt', MAIN_FILE];
// They describe one model, and must not be left beside another.
export const DESCRIPTIONS = ['keras_metadata.pb', 'debug/saved_model_debug_info.pb'];

/** The files that saving writes afresh, or that would be wrong once the variables have changed. */
export const isRewritten = (name: string) =>
  /^(saved_model\.pb(txt)?|fingerprint\.pb|(variables\/)?variables\.(index|data-.*))$/.test(name);

class StagedFolder implements Folder {
  readonly isRemote: boolean | undefined;
  readonly parent: Folder;

  constructor(parent: Folder) {
    this.parent = parent;
    this.isRemote = parent.isRemote;
  }

  describe = (name: string) => this.parent.describe(STAGE + name);
  open = (name: string, requests?: Requests) => this.parent.open(STAGE + name, requests);
  list = (subfolder: string) => this.parent.list(STAGE + subfolder);
}

export function stagedIn(folder: Folder): Folder {
  return new StagedFolder(folder);
}

/** The folder itself, even if its staged model was given. */
export const unstaged = (folder: Folder) =>
  folder instanceof StagedFolder ? folder.parent : folder;

/** Whether a save stopped after the old model was given up. */
async function isHalfInstalled(folder: Folder): Promise<boolean> {
  if (folder.isRemote || !(await folder.list('')).includes(STAGE)) return false;
  // A browser that was stopped leaves an empty file, whoever reads the folder later.
  const isWritten = async (name: string) =>
    (await hasFile(folder, name)) && (await folder.open(name)).size !== 0;
  for (const name of MAIN_FILES) if (await isWritten(name)) return false;
  return isWritten(STAGE + MAIN_FILE);
}

/** Where the folder's model is now: in the folder itself, unless a save stopped halfway. */
export async function wholeModelIn(given: Folder): Promise<Folder> {
  const folder = unstaged(given);
  // If the folder cannot be read, loading from it will say why.
  return (await isHalfInstalled(folder).catch(() => false)) ? stagedIn(folder) : folder;
}

/** The files in a folder that would be taken for parts of any model there. */
export async function modelPartsIn(folder: Folder): Promise<string[]> {
  const parts: string[] = [];
  for (const subfolder of ['', 'variables/', 'debug/'])
    parts.push(...(await folder.list(subfolder)).map((name) => subfolder + name));
  // Outside its subfolder, a checkpoint called `variables` is the user's.
  const isPart = (name: string) => isRewritten(name) && !name.startsWith('variables.');
  return parts.filter((name) => isPart(name) || DESCRIPTIONS.includes(name));
}

async function install(folder: WritableFolder): Promise<void> {
  const names = await filesBelow(stagedIn(folder), '');
  for (const name of await modelPartsIn(folder)) await folder.remove(name);
  for (const name of names.filter((name) => name !== MAIN_FILE)) {
    // An unchanged file may be a link, or lie in a linked folder that cannot be written.
    const { chunks } = await folder.open(STAGE + name);
    if (await hasBytes(folder, name, chunks)) continue;
    // Where copying takes room, the old file would make it three.
    await folder.remove(name);
    await folder.copy(STAGE + name, name);
  }
  await folder.copy(STAGE + MAIN_FILE, MAIN_FILE);
}

async function discardStage(folder: WritableFolder): Promise<void> {
  // First, so that what remains is no model.
  await folder.remove(STAGE + MAIN_FILE);
  await folder.removeFolder(STAGE);
}

/** Finishes a save that stopped after its step, or clears away one that stopped before. */
export async function settleStage(folder: WritableFolder): Promise<void> {
  if (!(await folder.list('')).includes(STAGE)) return;
  if (await isHalfInstalled(folder)) await install(folder);
  await discardStage(folder);
}

/** `write` puts the new model in the given subfolder, with its main file last. */
export async function replaceModel(
  folder: WritableFolder,
  write: (subfolder: string) => Promise<void>,
): Promise<void> {
  try {
    await write(STAGE);
  } catch (error) {
    // It would keep a full disk full.
    await discardStage(folder).catch(() => undefined);
    throw error;
  }
  for (const name of MAIN_FILES) await folder.remove(name);
  await settleStage(folder);
}
