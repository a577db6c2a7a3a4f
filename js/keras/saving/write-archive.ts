// Puts a model's parts into a `.keras` file. It is imported only to save one.

import { zipSync, type Zippable } from 'fflate';
import { OpError } from '../../base/errors.js';
import { writeHdf5, type Hdf5Groups } from './write-hdf5.js';

/** The version whose rules the file follows. */
const KERAS_VERSION = '3.15.0';

// Neither library writes files much larger than this.
const MAX_BYTES = 2 ** 31;

export interface ArchiveParts {
  readonly config: string;
  readonly weights: Hdf5Groups;
  /** By their paths in the file. */
  readonly assets: ReadonlyMap<string, Uint8Array>;
}

export async function writeArchive(parts: ArchiveParts): Promise<Uint8Array<ArrayBuffer>> {
  const { config, weights, assets } = parts;
  const size = [...weights.values()].flat().reduce((sum, { bytes }) => sum + bytes.length, 0);
  if (size >= MAX_BYTES) {
    throw new OpError(
      'RESOURCE_EXHAUSTED',
      `A .keras file from here holds less than 2 GiB, but the model has ${size} bytes. ` +
        'Save it as a SavedModel',
    );
  }
  const date = new Date().toISOString().slice(0, 19).replace('T', '@');
  const metadata = JSON.stringify({ keras_version: KERAS_VERSION, date_saved: date });
  // Copied, since an array of another realm would be taken for a folder.
  const text = (contents: string) => new Uint8Array(new TextEncoder().encode(contents));
  const files: Zippable = {
    'metadata.json': text(metadata),
    'config.json': text(config),
    'model.weights.h5': await writeHdf5(weights),
  };
  for (const [path, bytes] of assets) files[path] = new Uint8Array(bytes);
  return zipSync(files, { level: 0 }) as Uint8Array<ArrayBuffer>;
}
