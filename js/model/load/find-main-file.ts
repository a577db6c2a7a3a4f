// From a source to the main file of its model. The code for any but the usual layouts comes on demand.

import { mayBeMissing } from '../../files/absence.js';
import { hasFile, type Place } from '../../files/folder.js';
import { MAIN_FILE, stagedIn, wholeModelIn } from '../../files/staged-model.js';
import type { Transfer } from '../../files/transfer.js';
import { locateSource } from '../../platform/locate.js';
import { importCode } from './import-code.js';
import { KERAS_CONFIG, MainFile, SAVED_MODEL_NAMES, USUAL_NAMES } from './main-file.js';
import { isArchive, isKerasArchive } from './marks.js';

const mayBeStaged = ({ name }: Place) => name === undefined || name === MAIN_FILE;

async function candidatesAt(place: Place, transfer: Transfer): Promise<Required<Place>[]> {
  const folder = mayBeStaged(place) ? await wholeModelIn(place.folder) : place.folder;
  if (place.name !== undefined) return [{ folder, name: place.name }];
  if (folder.isRemote) return USUAL_NAMES.map((name) => ({ folder, name }));
  // Reading a file that cannot be opened will say why.
  for (const name of SAVED_MODEL_NAMES)
    if (await hasFile(folder, name).catch(() => true)) return [{ folder, name }];
  const search = await importCode('searches a folder', () => import('./search/find-model.js'));
  return [await search.findInFolder(folder, transfer)];
}

async function readFirstAt(places: readonly Place[], transfer: Transfer) {
  const candidates = await Promise.all(places.map((place) => candidatesAt(place, transfer)));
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

export async function findMainFile(source: unknown, transfer: Transfer): Promise<MainFile> {
  const file = new MainFile(await readFirstAt(await locateSource(source), transfer));
  if (!isArchive(file) || isKerasArchive(file)) return file;
  const { unpack } = await importCode('unpacks an archive', () => import('./search/unpack.js'));
  return unpack(file, transfer);
}
