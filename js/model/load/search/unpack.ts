// Takes a model out of the archives around it.

import { OpError } from '../../../base/errors.js';
import { gunzip } from '../../../files/archives/gzip.js';
import { untar } from '../../../files/archives/tar.js';
import { unzip } from '../../../files/archives/zip.js';
import { MemoryFolder } from '../../../files/memory-folder.js';
import type { Transfer } from '../../../files/transfer.js';
import { concatBytes } from '../../../proto/wire-fields.js';
import { MainFile } from '../main-file.js';
import { isArchive, isGzip, isZip } from '../marks.js';
import { findInArchive } from './find-model.js';

const MAX_LAYERS = 4;

async function membersOf(file: MainFile, outerSize: number): Promise<Map<string, Uint8Array>> {
  if (isZip(file)) return file.within(() => unzip(file.bytes, outerSize));
  return untar(file.bytes).catch((error: unknown) =>
    file.within(() => {
      throw error;
    }),
  );
}

async function unpackOnce(file: MainFile, outerSize: number, transfer: Transfer) {
  if (isGzip(file)) {
    // It holds one file, which keeps its place beside any others.
    const bytes = concatBytes(file.within(() => gunzip(file.bytes, outerSize)));
    return new MainFile({ folder: file.folder, name: file.name, bytes });
  }
  const describe = describingInside(file.folder.describe(file.name));
  const members = new MemoryFolder(await membersOf(file, outerSize), describe);
  const { folder, name } = await findInArchive(members, transfer);
  return new MainFile({ folder, name, bytes: await transfer.read(folder, name) });
}

// Made out here so that it does not keep the archive's bytes alive.
const describingInside = (archive: string) => (name: string) =>
  name ? `'${name}' in ${archive}` : archive;

/** The main file of the archive's only model. Every layer is held to the limit of the outermost. */
export async function unpack(archive: MainFile, transfer: Transfer): Promise<MainFile> {
  let file = archive;
  for (let layers = 0; isArchive(file); layers++) {
    transfer.throwIfCancelled();
    if (layers === MAX_LAYERS) {
      throw new OpError(
        'RESOURCE_EXHAUSTED',
        `${archive.folder.describe(archive.name)} has archives inside one another, above the ` +
          `limit of ${MAX_LAYERS} layers`,
      );
    }
    file = await unpackOnce(file, archive.bytes.length, transfer);
  }
  return file;
}
