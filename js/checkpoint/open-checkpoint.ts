// Finds the checkpoint that a source stands for.

import { OpError } from '../errors.js';
import { confinedName, type Folder, type Place } from '../files/folder.js';
import { locateSource, type FileSource } from '../files/locate.js';
import { isMissing, type Transfer } from '../files/transfer.js';
import { init } from '../init.js';
import { BundleReader } from './bundle-reader.js';

/** The prefix of a checkpoint that is saved into a folder, or as a `Map`. */
export const DEFAULT_PREFIX = 'ckpt';
/** The prefix of a SavedModel's checkpoint. */
export const VARIABLES_PREFIX = 'variables/variables';
/** Where TensorFlow's savers note a folder's latest checkpoint. */
export const STATE_FILE = 'checkpoint';

const INDEX = '.index';

async function latestPrefix(folder: Folder, transfer: Transfer): Promise<string | undefined> {
  try {
    const state = new TextDecoder().decode(await transfer.read(folder, STATE_FILE));
    // The path is absolute in old files, and the folder may have been moved since.
    const name = /^model_checkpoint_path: *"(?:.*[/\\](?!\d{3}))?([^"]+)"/m.exec(state)?.[1];
    return name && confinedName(name);
  } catch (error) {
    if (isMissing(error, folder)) return undefined;
    throw error;
  }
}

async function prefixesIn(folder: Folder, transfer: Transfer): Promise<string[]> {
  const indexes = (await folder.list('')).filter((name) => name.endsWith(INDEX));
  if (indexes.length === 1) return [indexes[0].slice(0, -INDEX.length)];
  const latest = await latestPrefix(folder, transfer);
  if (latest) return [latest];
  if (indexes.length === 0 || indexes.includes(DEFAULT_PREFIX + INDEX))
    return [DEFAULT_PREFIX, VARIABLES_PREFIX];
  throw new OpError(
    'INVALID_ARGUMENT',
    `There are several checkpoints in ${folder.describe('')}; give one of ${indexes.sort().join(', ')}`,
  );
}

async function indexesAt({ folder, name }: Place, transfer: Transfer): Promise<Required<Place>[]> {
  const prefixes =
    name === undefined
      ? await prefixesIn(folder, transfer)
      : [name.replace(/\.(index|data-\d+-of-\d+)$/, '')];
  return prefixes.map((prefix) => ({ folder, name: prefix + INDEX }));
}

export async function openCheckpoint(
  source: FileSource,
  transfer: Transfer,
): Promise<BundleReader> {
  await init();
  // A URL is likelier to be a prefix than a folder.
  const [first, ...others] = (await locateSource(source)).reverse();
  const open = async (place: Place) => {
    const { folder, name, bytes } = await transfer.readFirst(
      await indexesAt(place, transfer),
      'checkpoint',
    );
    return new BundleReader(folder, name.slice(0, -INDEX.length), bytes);
  };
  try {
    return await open(first);
  } catch (error) {
    if (others.length === 0 || !isMissing(error, first.folder)) throw error;
    return open(others[0]);
  }
}
