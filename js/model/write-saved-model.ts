// Puts the files of a SavedModel in a folder, or in a Map.

import type { BundleWriter } from '../checkpoint/bundle-writer.js';
import { VARIABLES_PREFIX } from '../checkpoint/open-checkpoint.js';
import { collect, type Folder } from '../files/folder.js';
import { locateDestination, type FileDestination } from '../files/locate.js';
import { fileError } from '../files/transfer.js';
import { inTurn, writingTo, type Files } from '../files/write.js';
import { encodeMessage } from '../proto/codec.js';
import type { SavedModel } from '../proto/model-messages.js';
import { isRewritten } from './saved-model-file.js';

export interface SavedModelParts {
  readonly message: SavedModel;
  /** Writing disposes it. */
  readonly variables: BundleWriter | undefined;
  /** By their names in the folder. */
  readonly assets: ReadonlyMap<string, Uint8Array>;
  /** The folder that the model was loaded from, whose other files are copied. */
  readonly origin?: Folder;
}

const MAIN_FILE = 'saved_model.pb';
// They would describe the model that was there before.
const STALE_FILES = ['saved_model.pbtxt', 'fingerprint.pb'];

/** The files below `subfolder`, less hidden ones and those of other models within. */
async function filesBelow(folder: Folder, subfolder: string): Promise<string[]> {
  const names = (await folder.list(subfolder)).filter((name) => !name.startsWith('.'));
  if (subfolder !== '' && names.includes(MAIN_FILE)) return [];
  const files: string[] = [];
  for (const name of names.map((own) => subfolder + own)) {
    if (!name.endsWith('/')) files.push(name);
    else for (const file of await filesBelow(folder, name)) files.push(file);
  }
  return files;
}

async function otherFiles({ origin, assets }: SavedModelParts): Promise<string[]> {
  const names = origin ? await filesBelow(origin, '') : [];
  return names.filter((name) => !isRewritten(name) && !assets.has(name));
}

async function toFiles(parts: SavedModelParts, encoded: Uint8Array<ArrayBuffer>): Promise<Files> {
  const files: Files = new Map([
    [MAIN_FILE, encoded],
    ...((await parts.variables?.toFiles(VARIABLES_PREFIX)) ?? []),
  ]);
  for (const [name, contents] of parts.assets) files.set(name, new Uint8Array(contents));
  try {
    for (const name of await otherFiles(parts))
      files.set(name, await collect((await parts.origin!.open(name)).chunks));
  } catch (error) {
    throw fileError(`read ${parts.origin!.describe('')}`, error);
  }
  return files;
}

/** Without a destination, it returns the files. */
export async function writeSavedModel(
  destination: FileDestination | undefined,
  parts: SavedModelParts,
): Promise<Files | undefined> {
  using variables = parts.variables;
  const encoded = encodeMessage('SavedModel', parts.message);
  if (destination === undefined) return await toFiles(parts, encoded);
  await inTurn(async () => {
    const { folder } = await locateDestination(destination, { isFolder: true });
    await writingTo(folder, async () => {
      const { origin, assets } = parts;
      for (const name of await otherFiles(parts))
        await folder.write(name, (await origin!.open(name)).chunks);
      for (const [name, contents] of assets) await folder.write(name, [contents]);
      await variables?.writeTo(folder, VARIABLES_PREFIX);
      // Last, since it is what makes the folder a model.
      await folder.write(MAIN_FILE, [encoded]);
      for (const name of STALE_FILES) await folder.remove(name);
    });
  });
  return undefined;
}
