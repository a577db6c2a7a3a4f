// The files of a `.keras` model, in a zip archive or in a folder.

import { hasCode, invalidArgument, OpError } from '../../base/errors.js';
import { confinedName } from '../../files/folder.js';
import { inFile, type Transfer } from '../../files/transfer.js';
import type { MainFile } from '../../model/load/main-file.js';
import { listed } from './assemble.js';
import { Hdf5Group } from './hdf5.js';
import { parseJson } from './stored-json.js';
import { unzip } from './zip.js';

const CONFIG = 'config.json';
const WEIGHTS = 'model.weights.h5';
const SHARD_LIST = 'model.weights.json';

export interface Members {
  /** The text of `config.json`. */
  readonly config: string;
  /** Whether nothing else holds what `read` gives. */
  readonly areCopies: boolean;
  /** `undefined` if there is no such file. */
  read(name: string): Promise<Uint8Array | undefined>;
}

export const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

/** An archive that was made again by hand may have a folder at the top, and macOS's own files. */
export function membersOfZip(archive: Uint8Array): Members {
  const isWanted = (name: string) => !/(^|\/)(__MACOSX\/|\._|$)/.test(name);
  const files = new Map(
    [...unzip(archive, isWanted)].map(([name, bytes]) => [name.replaceAll('\\', '/'), bytes]),
  );
  const names = [...files.keys()];
  const [config] = names
    .filter((name) => `/${name}`.endsWith(`/${CONFIG}`))
    .sort((a, b) => a.length - b.length);
  if (!config) {
    const held = names.length > 0 ? `, only ${listed(names)}` : '';
    throw invalidArgument(`The archive has no ${CONFIG}, which describes the model${held}`);
  }
  const top = config.slice(0, -CONFIG.length);
  const read = async (name: string) => files.get(top + name);
  return { config: textOf(files.get(config)!), areCopies: true, read };
}

export function membersBeside({ folder, bytes }: MainFile, transfer: Transfer): Members {
  const read = (name: string) =>
    transfer.read(folder, name).catch((error: unknown) => {
      if (hasCode(error, 'NOT_FOUND')) return undefined;
      throw error;
    });
  return { config: textOf(bytes), areCopies: false, read };
}

/** For a file that it lacks, a server may also refuse, or answer without CORS headers. */
export const readOptional = (members: Members, name: string) =>
  members.read(name).catch((error: unknown) => {
    if (hasCode(error, 'PERMISSION_DENIED', 'UNAVAILABLE')) return undefined;
    throw error;
  });

function shardsIn(list: Uint8Array): string[] {
  const names = Object.values(Object(parseJson(textOf(list))).weight_map ?? [null]).flat();
  if (names.every((name) => typeof name === 'string')) return [...new Set(names.map(confinedName))];
  throw invalidArgument('Its weight_map must give the names of files');
}

/** The one file of weights, or all the shards. */
export async function openWeights(members: Members, file: MainFile): Promise<Hdf5Group[]> {
  const about = <T>(name: string, parse: () => T) => file.within(() => inFile(name, parse));
  const open = (name: string, bytes: Uint8Array) =>
    about(name, () => Hdf5Group.open(bytes, members.areCopies));
  const lacking = (message: string) =>
    new OpError('NOT_FOUND', `${file.folder.describe(file.name)}: ${message}`);

  const whole = await members.read(WEIGHTS);
  if (whole) return [open(WEIGHTS, whole)];
  const list = await readOptional(members, SHARD_LIST);
  if (!list) {
    throw lacking(
      `This is a Keras configuration with no weights: ${WEIGHTS} is missing. ` +
        "In Python, save the whole model with model.save('name.keras')",
    );
  }
  const shards: Hdf5Group[] = [];
  for (const name of about(SHARD_LIST, () => shardsIn(list))) {
    const bytes = await members.read(name);
    if (!bytes) throw lacking(`The shard '${name}', which ${SHARD_LIST} lists, is missing`);
    shards.push(open(name, bytes));
  }
  return shards;
}
