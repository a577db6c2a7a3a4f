// Unpacks a zip archive, within a limit, and checks what comes out.

import { strFromU8, unzipSync, type UnzipFileInfo } from 'fflate';
import { OpError } from '../../base/errors.js';
import { dataViewOf } from '../../base/typed-arrays.js';
import { requireModestGrowth } from '../size-limit.js';
import { checksumOf, cutOffOrDamaged, requireFewMembers } from './checks.js';
import { withLinks } from './links.js';
import { byPlainNames, isWanted } from './member-names.js';

const [STORED, DEFLATED] = [0, 8];
const DIRECTORY_ENTRY = { signature: 0x02014b50, size: 46, checksumAt: 16, unixModeAt: 40 };
const UNIX_MODE = { kind: 0o170000, symbolicLink: 0o120000 };
const MAX_LINK_BYTES = 4096;
const END_RECORD = { signature: 0x06054b50, size: 22, directorySizeAt: 12, directoryStartAt: 16 };
const MAX_COMMENT_BYTES = 0xffff;
// In the end record, it stands for a number that zip64 keeps elsewhere.
const ELSEWHERE = 0xffffffff;

/** macOS and Linux write UTF-8 without saying so. */
function filenameDecoder(bytes: Uint8Array): string {
  const name = strFromU8(bytes);
  return name.includes('\ufffd') ? strFromU8(bytes, true) : name;
}

/** In an archive that is cut off, the last end record may be that of an archive inside it. */
function hasOwnEnd(archive: Uint8Array): boolean {
  const view = dataViewOf(archive);
  let at = archive.length - END_RECORD.size;
  const earliest = Math.max(at - MAX_COMMENT_BYTES, 0);
  while (at >= earliest && view.getUint32(at, true) !== END_RECORD.signature) at--;
  if (at < earliest) return false;
  const size = view.getUint32(at + END_RECORD.directorySizeAt, true);
  const start = view.getUint32(at + END_RECORD.directoryStartAt, true);
  if (size === 0) return at === 0;
  return start === ELSEWHERE || view.getUint32(start, true) === DIRECTORY_ENTRY.signature;
}

function listMembers(archive: Uint8Array, outerSize: number): UnzipFileInfo[] {
  const members: UnzipFileInfo[] = [];
  let [packed, unpacked] = [0, 0];
  const note = (member: UnzipFileInfo) => {
    // Members that overlap would multiply the work.
    if ((packed += member.size) > archive.length) throw new Error('its members overlap');
    const { compression, size, originalSize } = member;
    requireModestGrowth((unpacked += compression ? originalSize : size), outerSize);
    requireFewMembers(members.push(member));
    return false;
  };
  try {
    if (!hasOwnEnd(archive)) throw new Error('it has no end of its own');
    unzipSync(archive, { filter: note, filenameDecoder });
    return members;
  } catch (cause) {
    throw cutOffOrDamaged('the list of files at its end is missing or wrong', cause);
  }
}

/** What fflate does not give of the last `count` entries of the archive's directory. */
function directoryEntries(archive: Uint8Array, count: number) {
  const view = dataViewOf(archive);
  const { signature, size, checksumAt, unixModeAt } = DIRECTORY_ENTRY;
  const entries: { checksum: number; isLink: boolean }[] = [];
  for (let at = archive.length - size; at >= 0 && entries.length < count; at--) {
    if (view.getUint32(at, true) !== signature) continue;
    entries.push({
      checksum: view.getInt32(at + checksumAt, true),
      isLink: (view.getUint16(at + unixModeAt, true) & UNIX_MODE.kind) === UNIX_MODE.symbolicLink,
    });
  }
  return entries.reverse();
}

const damaged = (name: string, cause?: unknown) =>
  new OpError(
    'DATA_LOSS',
    `The archive's '${name}' is damaged or encrypted: it does not match its checksum and size`,
    { cause },
  );

/**
 * The files, less litter. None grows past the size that the archive declares. The limit goes by
 * `outerSize`: this file's, or an archive's around it.
 */
export function unzip(archive: Uint8Array, outerSize = archive.length): Map<string, Uint8Array> {
  const members = listMembers(archive, outerSize);
  let current = '';
  const filter = ({ name, compression, size, originalSize }: UnzipFileInfo) => {
    if (!isWanted((current = name))) return false;
    if (compression !== STORED && compression !== DEFLATED) {
      throw new OpError(
        'UNIMPLEMENTED',
        `The archive's '${name}' has the compression method ${compression}. Unpack it, and load the folder`,
      );
    }
    // Deflating adds next to nothing, so more than this would inflate past the declared size.
    if (size > 1.25 * originalSize + 1024) throw damaged(name);
    return true;
  };
  let unpacked: [string, Uint8Array][];
  try {
    unpacked = Object.entries(unzipSync(archive, { filter, filenameDecoder }));
  } catch (cause) {
    throw cause instanceof OpError ? cause : damaged(current, cause);
  }
  const entries = directoryEntries(archive, members.length);
  const recorded = new Map(members.map(({ name }, index) => [name, entries[index]]));
  const files: [string, Uint8Array][] = [];
  const links: [string, string][] = [];
  for (const [name, bytes] of unpacked) {
    const entry = recorded.get(name);
    if (checksumOf([bytes]) !== entry?.checksum) throw damaged(name);
    // A link's bytes are the path that it leads to.
    if (!entry.isLink) files.push([name, bytes]);
    else if (bytes.length <= MAX_LINK_BYTES) links.push([name, filenameDecoder(bytes)]);
  }
  return withLinks(byPlainNames(files), byPlainNames(links));
}
