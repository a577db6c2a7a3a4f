// Unpacks a tar archive.

import { unpackTar, type TarHeader } from 'modern-tar';
import { cutOffOrDamaged, requireFewMembers } from './checks.js';
import { withLinks } from './links.js';
import { byPlainNames, isWanted } from './member-names.js';

const BLOCK_BYTES = 512;

const damaged = (cause?: unknown) =>
  cutOffOrDamaged('a header is wrong, or the mark of its end is missing', cause);

/** The files, less litter. */
export async function untar(archive: Uint8Array): Promise<Map<string, Uint8Array>> {
  // The library takes an archive that is cut between two members for a whole one.
  if (archive.subarray(-BLOCK_BYTES).some((byte) => byte !== 0)) throw damaged();
  let count = 0;
  const filter = ({ type, name }: TarHeader) => {
    requireFewMembers(++count);
    return (type === 'file' || type === 'link' || type === 'symlink') && isWanted(name);
  };
  const entries = await unpackTar(archive, { strict: true, filter }).catch((cause: unknown) => {
    throw damaged(cause);
  });
  const files = new Map<string, Uint8Array>();
  const links: [string, string][] = [];
  for (const { header, data } of entries) {
    const { type, name, linkname = '' } = header;
    // A file's second name has no bytes of its own.
    const bytes = type === 'link' ? files.get(linkname) : data;
    if (type === 'symlink') links.push([name, linkname]);
    else if (bytes) files.set(name, bytes);
  }
  return withLinks(byPlainNames([...files]), byPlainNames(links));
}
