// Finds the labels that came with a model.

import { unzipSync } from 'fflate';
import { unpackTar, type TarHeader } from 'modern-tar';

import { isNamedLikeLabels, MAX_LABEL_BYTES, readLabels, type Labels } from './labels.js';

// The page reads an archive whole to look into it.
const MAX_ARCHIVE_BYTES = 2 ** 28;
const MAX_UNPACKED_BYTES = 2 * MAX_ARCHIVE_BYTES;
const TAR_HEADER_BYTES = 512;

// Teachable Machine writes them in the metadata.
const mayHoldLabels = (path: string) =>
  !/(^|\/)\.[^/]/.test(path) && (isNamedLikeLabels(path) || /(^|\/)metadata\.json$/.test(path));

async function inZip(archive: File): Promise<File[]> {
  let total = 0;
  const members = unzipSync(new Uint8Array(await archive.arrayBuffer()), {
    filter: ({ name, originalSize }) =>
      mayHoldLabels(name) && (total += originalSize) <= MAX_LABEL_BYTES,
  });
  return Object.entries(members).map(([name, bytes]) => new File([bytes as BlobPart], name));
}

async function inTar(archive: File): Promise<File[]> {
  let [passed, total] = [0, 0];
  const filter = ({ name, size, type }: TarHeader) => {
    if ((passed += TAR_HEADER_BYTES + size) > MAX_UNPACKED_BYTES)
      throw new Error('It is too large');
    return type === 'file' && mayHoldLabels(name) && (total += size) <= MAX_LABEL_BYTES;
  };
  const bytes = /gz$/i.test(archive.name)
    ? archive.stream().pipeThrough(new DecompressionStream('gzip'))
    : archive.stream();
  const members = await unpackTar(bytes, { filter });
  return members.map(({ header, data = '' }) => new File([data as BlobPart], header.name));
}

/** A TFLite file with metadata ends in a zip archive of its labels. */
async function packedIn(model: File): Promise<File[]> {
  if (model.size > MAX_ARCHIVE_BYTES) return [];
  if (/\.(zip|tflite)$/i.test(model.name)) return inZip(model);
  return /\.(tar|tar\.gz|tgz)$/i.test(model.name) ? inTar(model) : [];
}

/** The visitor did not say that any of the files has labels, so one that has none is no error. */
export async function labelsAmong(files: File[], model?: File): Promise<Labels | undefined> {
  const packed = model ? await packedIn(model).catch(() => []) : [];
  for (const file of [...files, ...packed].filter(({ name }) => mayHoldLabels(name))) {
    const labels = await readLabels(file).catch(() => undefined);
    if (labels) return labels;
  }
  return undefined;
}
