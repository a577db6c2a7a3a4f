// Unpacks a tar archive.

import { unpackTar, type TarHeader } from 'modern-tar';
import { cutOffOrDamaged, requireFewMembers } from './checks.js';
import { byPlainNames, isWanted } from './member-names.js';

const BLOCK_BYTES = 512;

const damaged = (cause?: unknown) =>
  cutOffOrDamaged('a header is wrong, or the mark of its end is missing', cause);

/** The files, less litter. Symbolic links are left out. */
export async function untar(archive: Uint8Array): Promise<Map<string, Uint8Array>> {
  // The library takes an archive that is cut between two members for a whole one.
  if (archive.subarray(-BLOCK_BYTES).some((byte) => byte !== 0)) throw damaged();
  let count = 0;
  const filter = ({ type, name }: TarHeader) => {
    requireFewMembers(++count);
    return (type === 'file' || type === 'link') && isWanted(name);
  };
  const entries = await unpackTar(archive, { strict: true, filter }).catch((cause: unknown) => {
    throw damaged(cause);
  });
  // A file's second name has no bytes of its own.
  const files = new Map<string, Uint8Array>();
  for (const { header, data } of entries) {
    const bytes = header.type === 'link' ? files.get(header.linkname!) : data;
    if (bytes) files.set(header.name, bytes);
  }
  return byPlainNames([...files]);
}
