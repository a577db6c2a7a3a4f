// Tells kinds of file apart by a few of their bytes.

import { latin1, type MainFile } from './main-file.js';

type Start = Pick<MainFile, 'start'>;

export const isHdf5 = ({ start }: Start) => start.startsWith('\x89HDF\r\n');
export const isTflite = ({ start }: Start) => start.startsWith('TFL3', 4);
export const isGzip = ({ start }: Start) => start.startsWith('\x1f\x8b\x08');
export const isTar = ({ start }: Start) =>
  ['ustar\0', 'ustar '].includes(start.slice(257, 263)) && start.includes('\0');
/** The second mark is that of an empty one. */
export const isZip = ({ start }: Start) => ['PK\x03\x04', 'PK\x05\x06'].includes(start.slice(0, 4));
/** By the name of its first member. */
export const isPyTorch = (file: Start) => isZip(file) && /^.{30}[^/]*\/data\.pkl/s.test(file.start);

/** A zip, gzip or tar file, which may hold a model. */
export const isArchive = (file: Start) =>
  (isZip(file) && !isPyTorch(file)) || isGzip(file) || isTar(file);

/**
 * As Keras writes it. A zip archive names its first member at its start, and all of them at its end.
 * Any other is unpacked and searched.
 */
export function isKerasArchive(file: MainFile): boolean {
  if (!isZip(file) || !/^.{30}(metadata|config)\.json/s.test(file.start)) return false;
  const end = latin1(file.bytes.subarray(-8192));
  return /PK.{44}model\.weights\.(h5|json)/s.test(end) && !/\.(keras|zip)/i.test(end);
}
