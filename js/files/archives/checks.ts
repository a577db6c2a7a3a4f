// What the readers of all kinds of archive check.

import { ZipPassThrough } from 'fflate';
import { OpError } from '../../base/errors.js';

const MAX_MEMBERS = 65_535;

/** The CRC-32 of the pieces together, as a signed number. */
export function checksumOf(pieces: readonly Uint8Array[]): number {
  const member = new ZipPassThrough('');
  member.ondata = () => undefined;
  for (const piece of pieces) member.push(piece);
  member.push(new Uint8Array(), true);
  return member.crc | 0;
}

export function requireFewMembers(count: number): void {
  if (count <= MAX_MEMBERS) return;
  throw new OpError(
    'RESOURCE_EXHAUSTED',
    `The archive has more members than the limit of ${MAX_MEMBERS}`,
  );
}

/** The error for an archive whose reading failed with `cause`, unless that says why itself. */
export function cutOffOrDamaged(symptom: string, cause?: unknown): OpError {
  if (cause instanceof OpError) return cause;
  return new OpError(
    'DATA_LOSS',
    `The archive is cut off or damaged: ${symptom}. Copy or download it again`,
    { cause },
  );
}
