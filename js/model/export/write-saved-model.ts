// Puts the files of a SavedModel in a folder, or in a Map.

import type { BundleWriter } from '../../checkpoint/bundle-writer.js';
import { checkpointFilesAmong, isShard, VARIABLES_PREFIX } from '../../checkpoint/prefixes.js';
import { STATE_FILE } from '../../checkpoint/state-file.js';
import {
  collect,
  filesBelow,
  hasBytes,
  type Chunks,
  type Folder,
  type WritableFolder,
} from '../../files/folder.js';
import { locateDestination } from '../../platform/destination.js';
import type { FileDestination } from '../../platform/locate.js';
import { fileError } from '../../files/file-errors.js';
import { isLitter } from '../../files/litter.js';
import { inTurn, writingTo, type Files } from '../../files/write.js';
import { encodeMessage } from '../../proto/codec.js';
import type { SavedModel } from '../../generated/messages.js';
import {
  isRewritten,
  DESCRIPTIONS,
  MAIN_FILE,
  modelPartsIn,
  replaceModel,
  settleStage,
  STAGE,
  unstaged,
  wholeModelIn,
} from '../../files/staged-model.js';

export interface SavedModelParts {
  readonly message: SavedModel;
  /** Writing disposes it. */
  readonly variables: BundleWriter | undefined;
  /** By their names in the folder. */
  readonly assets: ReadonlyMap<string, Uint8Array>;
  /** The folder that the model was loaded from, whose other files are copied. */
  readonly origin?: Folder;
}

/** What gives the contents of each file, by name. */
type Contents = Map<string, () => Promise<Chunks> | Chunks>;

// The system's own, in the root of a drive.
const SYSTEM_FOLDERS = /^(System Volume Information|\$RECYCLE\.BIN|lost\+found)\/$/i;

/** A listing, less hidden files, litter and other models. */
function ownNames(names: string[], subfolder: string): string[] {
  if (subfolder !== '' && (names.includes(MAIN_FILE) || names.includes(STAGE))) return [];
  return names.filter(
    (name) =>
      !name.startsWith('.') && !isLitter(name) && name !== STAGE && !SYSTEM_FOLDERS.test(name),
  );
}

/** A listing, less all that does not lead to a description. */
function descriptionNames(names: string[], subfolder: string): string[] {
  const leadsTo = (path: string) => (each: string) =>
    path.endsWith('/') ? each.startsWith(path) : each === path;
  return ownNames(names, subfolder).filter((name) => DESCRIPTIONS.some(leadsTo(subfolder + name)));
}

/** What lies beside a model. A staged one has its own files, and the user's outside the stage. */
async function filesBeside(origin: Folder, choose: typeof ownNames): Promise<Contents> {
  const files: Contents = new Map();
  const whole = await wholeModelIn(origin);
  for (const folder of new Set([unstaged(origin), whole])) {
    for (const name of await filesBelow(folder, '', choose)) {
      if (isRewritten(name) || (folder !== whole && DESCRIPTIONS.includes(name))) continue;
      files.set(name, async () => (await folder.open(name)).chunks);
    }
  }
  return files;
}

/** The files of the origin's checkpoints that would replace the destination's own, or hide them. */
async function rivalCheckpoints(names: readonly string[], destination: Folder): Promise<string[]> {
  const rivals: string[] = [];
  // Among the assets, a checkpoint is part of the model.
  for (const name of checkpointFilesAmong(names.filter((each) => !/^assets[./]/.test(each)))) {
    const parent = name.replace(/[^/]*$/, '');
    if ((await destination.list(parent)).some(isShard)) rivals.push(name, parent + STATE_FILE);
  }
  return rivals;
}

/** All but the variables and the main file, less what `destination` is to keep as it is. */
async function sideFiles(
  { origin, assets }: SavedModelParts,
  destination?: WritableFolder,
): Promise<Contents> {
  // Rewriting the user's files would undo their links and modes, and cut off a log that is open.
  const isInPlace = origin && (await destination?.isSameAs(unstaged(origin)));
  const choose = isInPlace ? descriptionNames : ownNames;
  const files: Contents = origin ? await filesBeside(origin, choose) : new Map();
  if (destination) {
    for (const name of await rivalCheckpoints([...files.keys()], destination)) files.delete(name);
  }
  for (const [name, bytes] of assets) files.set(name, () => [bytes]);
  return files;
}

async function toFiles(parts: SavedModelParts, encoded: Uint8Array<ArrayBuffer>): Promise<Files> {
  const files: Files = new Map([
    [MAIN_FILE, encoded],
    ...((await parts.variables?.toFiles(VARIABLES_PREFIX)) ?? []),
  ]);
  try {
    for (const [name, read] of await sideFiles(parts)) files.set(name, await collect(await read()));
  } catch (error) {
    throw fileError(`read ${parts.origin?.describe('') ?? 'the assets'}`, error);
  }
  return files;
}

/** Whether the folder has this very model, but for the values of its variables. */
async function hasSameModel(folder: Folder, files: Contents): Promise<boolean> {
  const isForeign = (name: string) => !files.has(name) && !name.startsWith(VARIABLES_PREFIX);
  if ((await modelPartsIn(folder)).some(isForeign)) return false;
  for (const [name, read] of files) if (!(await hasBytes(folder, name, await read()))) return false;
  return true;
}

async function toFolder(folder: WritableFolder, parts: SavedModelParts, encoded: Uint8Array) {
  await settleStage(folder);
  // Last, since it is what makes the folder a model.
  const files = (await sideFiles(parts, folder)).set(MAIN_FILE, () => [encoded]);
  const write = async (subfolder: string) => {
    await parts.variables?.writeTo(folder, subfolder + VARIABLES_PREFIX);
    for (const [name, read] of files) await folder.write(subfolder + name, await read());
  };
  if ((await folder.list('')).length === 0) return write('');
  // A checkpoint is replaced in one step, and TensorFlow then never goes without a model.
  if (parts.variables && (await hasSameModel(folder, files)))
    return parts.variables.writeTo(folder, VARIABLES_PREFIX);
  return replaceModel(folder, write);
}

/** Without a destination, it returns the files. */
export async function writeSavedModel(
  destination: FileDestination | undefined,
  parts: SavedModelParts,
): Promise<Files | undefined> {
  using _variables = parts.variables;
  const encoded = encodeMessage('SavedModel', parts.message);
  if (destination === undefined) return await toFiles(parts, encoded);
  await inTurn(async () => {
    const { folder } = await locateDestination(destination, { isFolder: true });
    await writingTo(folder, () => toFolder(folder, parts, encoded));
  });
  return undefined;
}
