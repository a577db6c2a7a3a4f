// Finds the checkpoint that a source stands for. `NOT_FOUND` means that there is none at all, since
// a program that gets it starts afresh, and saves over whatever is there.

import { hasCode, invalidArgument, OpError } from '../base/errors.js';
import { noSuchFile, type Folder, type Place } from '../files/folder.js';
import { locateSource, type FileSource } from '../platform/locate.js';
import { isMissing, UnansweredError } from '../files/absence.js';
import { fileError } from '../files/file-errors.js';
import type { Transfer } from '../files/transfer.js';
import { init } from '../wasm/init.js';
import { wholeModelIn } from '../files/staged-model.js';
import { BundleReader, type CheckpointEntry, type StoredTensors } from './bundle-reader.js';
import { asPrefix, DEFAULT_PREFIX, INDEX, prefixesIn, VARIABLES_PREFIX } from './prefixes.js';
import { prefixesFor, readStateFile, STATE_FILE } from './state-file.js';

export type Entries = ReadonlyMap<string, CheckpointEntry>;

async function openFirst(
  prefixes: readonly Required<Place>[],
  transfer: Transfer,
): Promise<BundleReader> {
  const { folder, name, bytes } = await transfer.readFirst(
    prefixes.map(({ folder, name }) => ({ folder, name: name + INDEX })),
    'checkpoint',
  );
  if (bytes.length === 0 && folder.startsFilesEmpty) throw noSuchFile(folder.describe(name));
  return new BundleReader(folder, name.slice(0, -INDEX.length), bytes);
}

/** Opens the checkpoint that the folder's state file names as `path`. */
async function openLatest(folder: Folder, path: string, transfer: Transfer): Promise<BundleReader> {
  const present = await prefixesIn(folder);
  const names = await folder.list('');
  let unanswered;
  for (const name of present.includes(path) ? [path] : prefixesFor(path, folder, names)) {
    try {
      return await openFirst([{ folder, name }], transfer);
    } catch (error) {
      if (!isMissing(error, folder)) throw error;
      if (error instanceof UnansweredError) unanswered ??= error;
    }
  }
  if (unanswered) throw unanswered;
  const choices = present.length > 0 ? ` (the folder has ${present.join(', ')})` : '';
  throw new OpError(
    'FAILED_PRECONDITION',
    `${folder.describe(STATE_FILE)} names '${path}' as the latest checkpoint, which is not in the ` +
      `folder. Give a checkpoint's prefix${choices}, or delete that file`,
  );
}

async function openFolder(folder: Folder, transfer: Transfer): Promise<BundleReader> {
  const state = await readStateFile(folder, transfer);
  if (state) return openLatest(folder, state.modelCheckpointPath, transfer);
  const present = await prefixesIn(folder);
  if (present.length > 1) {
    throw invalidArgument(
      `There are several checkpoints in ${folder.describe('')}, and no '${STATE_FILE}' file to ` +
        `say which is the latest; give one of ${present.map((each) => each + INDEX).join(', ')}`,
    );
  }
  if (present.length === 1) return openFirst([{ folder, name: present[0] }], transfer);
  // A server's folder cannot be listed.
  const unlisted = [
    { folder, name: DEFAULT_PREFIX },
    { folder: await wholeModelIn(folder), name: VARIABLES_PREFIX },
  ];
  return openFirst(unlisted, transfer);
}

export async function openCheckpoint(
  source: FileSource,
  transfer: Transfer,
): Promise<BundleReader> {
  await transfer.until(init());
  // A URL is likelier to be a prefix than a folder.
  const [first, ...others] = (await locateSource(source)).reverse();
  const open = async (place: Place) => {
    const { folder, name } = await asPrefix(place);
    if (name === undefined) return openFolder(folder, transfer);
    return openFirst([{ folder, name }], transfer);
  };
  try {
    return await open(first);
  } catch (error) {
    if (others.length > 0 && isMissing(error, first.folder)) return open(others[0]);
    throw fileError(`read ${first.folder.describe('')}`, error);
  }
}

export function entriesOf(reader: BundleReader): Entries {
  return new Map(reader.entries().map((entry) => [entry.name, entry]));
}

/** The first few keys, for a message. */
export function listed(keys: readonly string[]): string {
  const more = keys.length > 10 ? ` and ${keys.length - 10} more` : '';
  return `'${keys.slice(0, 10).join("', '")}'${more}`;
}

export function requireKeys(entries: Entries, keys: ReadonlySet<string>): void {
  const missing = [...keys].filter((key) => !entries.has(key));
  if (missing.length === 0) return;
  const unused = [...entries.keys()].filter((key) => !keys.has(key));
  const others = unused.length > 0 ? `; it has ${listed(unused)}` : '';
  throw new OpError(
    'FAILED_PRECONDITION',
    `The checkpoint has no ${listed(missing)}${others}. Ask only for what it has`,
  );
}

export async function readTensors(
  reader: BundleReader,
  transfer: Transfer,
): Promise<StoredTensors> {
  try {
    return await reader.read(transfer);
  } catch (cause) {
    if (!hasCode(cause, 'NOT_FOUND')) throw cause;
    throw new OpError('DATA_LOSS', `Part of the checkpoint is missing. ${cause.message}`, {
      cause,
    });
  }
}
