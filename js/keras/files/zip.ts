// Unpacks a zip archive, within a limit, and checks what comes out.

import { unzipSync, ZipPassThrough, type UnzipFileInfo } from 'fflate';
import { OpError } from '../../base/errors.js';
import { requireModestGrowth } from './size-limit.js';

const [STORED, DEFLATED] = [0, 8];
const DIRECTORY_ENTRY = { signature: 0x02014b50, size: 46, checksumAt: 16 };

function listMembers(archive: Uint8Array): UnzipFileInfo[] {
  const members: UnzipFileInfo[] = [];
  let [packed, unpacked] = [0, 0];
  const note = (member: UnzipFileInfo) => {
    // Members that overlap would multiply the work.
    if ((packed += member.size) > archive.length) throw new Error('its members overlap');
    const { compression, size, originalSize } = member;
    requireModestGrowth((unpacked += compression ? originalSize : size), archive.length);
    members.push(member);
    return false;
  };
  try {
    unzipSync(archive, { filter: note });
    return members;
  } catch (cause) {
    if (cause instanceof OpError) throw cause;
    throw new OpError(
      'DATA_LOSS',
      'The archive is cut off or damaged: the list of files at its end is missing or wrong. ' +
        'Copy or download it again',
      { cause },
    );
  }
}

/** fflate does not give them. They are in the last `count` entries of the archive's directory. */
function recordedChecksums(archive: Uint8Array, count: number): number[] {
  const view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  const { signature, size, checksumAt } = DIRECTORY_ENTRY;
  const checksums: number[] = [];
  for (let at = archive.length - size; at >= 0 && checksums.length < count; at--) {
    if (view.getUint32(at, true) === signature)
      checksums.push(view.getInt32(at + checksumAt, true));
  }
  return checksums.reverse();
}

function checksumOf(bytes: Uint8Array): number {
  const member = new ZipPassThrough('');
  member.ondata = () => undefined;
  member.push(bytes, true);
  return member.crc | 0;
}

const damaged = (name: string, cause?: unknown) =>
  new OpError(
    'DATA_LOSS',
    `The archive's '${name}' is damaged or encrypted: it does not match its checksum and size`,
    { cause },
  );

/** The members that `isWanted`, by name. None grows past the size that the archive declares. */
export function unzip(
  archive: Uint8Array,
  isWanted: (name: string) => boolean,
): Map<string, Uint8Array> {
  const members = listMembers(archive);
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
  let files: Map<string, Uint8Array>;
  try {
    files = new Map(Object.entries(unzipSync(archive, { filter })));
  } catch (cause) {
    throw cause instanceof OpError ? cause : damaged(current, cause);
  }
  const checksums = recordedChecksums(archive, members.length);
  const expected = new Map(members.map(({ name }, index) => [name, checksums[index]]));
  for (const [name, bytes] of files) {
    if (checksumOf(bytes) !== expected.get(name)) throw damaged(name);
  }
  return files;
}
