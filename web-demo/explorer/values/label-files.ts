// Finds the labels that came with a model.

import { unzipSync } from 'fflate';

import { isNamedLikeLabels, MAX_LABEL_BYTES, readLabels, type Labels } from './labels.js';

// The page reads an archive whole to look into it.
const MAX_ARCHIVE_BYTES = 2 ** 28;

// Teachable Machine writes them in the metadata.
const mayHoldLabels = (path: string) =>
  !/(^|\/)\./.test(path) && (isNamedLikeLabels(path) || /(^|\/)metadata\.json$/.test(path));

/** A TFLite file with metadata ends in a zip archive of its labels. */
async function packedIn(archive: File): Promise<File[]> {
  if (!/\.(zip|tflite)$/i.test(archive.name) || archive.size > MAX_ARCHIVE_BYTES) return [];
  let total = 0;
  const members = unzipSync(new Uint8Array(await archive.arrayBuffer()), {
    filter: ({ name, originalSize }) =>
      mayHoldLabels(name) && (total += originalSize) <= MAX_LABEL_BYTES,
  });
  return Object.entries(members).map(([name, bytes]) => new File([bytes as BlobPart], name));
}

/** The visitor did not say that any of the files has labels, so one that has none is no error. */
export async function labelsAmong(files: File[]): Promise<Labels | undefined> {
  const packed = files.length === 1 ? await packedIn(files[0]).catch(() => []) : [];
  for (const file of [...files, ...packed].filter(({ name }) => mayHoldLabels(name))) {
    const labels = await readLabels(file).catch(() => undefined);
    if (labels) return labels;
  }
  return undefined;
}
