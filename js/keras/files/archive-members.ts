// The files of a `.keras` model, in a zip archive or in a folder.

import { invalidArgument, OpError } from '../../base/errors.js';
import { isSurelyMissing, mayBeMissing } from '../../files/absence.js';
import { unzip } from '../../files/archives/zip.js';
import { confinedName } from '../../files/folder.js';
import { inFile } from '../../files/file-errors.js';
import type { Transfer } from '../../files/transfer.js';
import type { MainFile } from '../../model/load/main-file.js';
import { listed } from './assemble.js';
import { Hdf5Group } from './hdf5.js';
import { parseJson } from './stored-json.js';

const CONFIG = 'config.json';
const WEIGHTS = 'model.weights.h5';
const SHARD_LIST = 'model.weights.json';

export interface Members {
  /** The text of `config.json`. */
  readonly config: string;
  /** Whether nothing else holds what `read` gives. */
  readonly areCopies: boolean;
  /** Why files that seemed to be absent may exist after all, by their names. */
  readonly doubts: ReadonlyMap<string, OpError>;
  /** `undefined` if there is no such file, as far as can be told. */
  read(name: string): Promise<Uint8Array | undefined>;
}

export const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

export function membersOfZip(archive: Uint8Array): Members {
  const files = unzip(archive);
  const config = files.get(CONFIG);
  if (!config) {
    const held = listed([...files.keys()]);
    throw invalidArgument(`The archive has no ${CONFIG}, which describes the model, only ${held}`);
  }
  const read = async (name: string) => files.get(name);
  return { config: textOf(config), areCopies: true, doubts: new Map(), read };
}

export function membersBeside({ folder, bytes }: MainFile, transfer: Transfer): Members {
  const doubts = new Map<string, OpError>();
  const read = (name: string) =>
    transfer.read(folder, name).catch((error: unknown) => {
      if (!mayBeMissing(error, folder)) throw error;
      if (!isSurelyMissing(error)) doubts.set(name, error);
      return undefined;
    });
  return { config: textOf(bytes), areCopies: false, doubts, read };
}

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
  const lacking = (name: string, message: string) =>
    members.doubts.get(name) ??
    new OpError('NOT_FOUND', `${file.folder.describe(file.name)}: ${message}`);

  const whole = await members.read(WEIGHTS);
  if (whole) return [open(WEIGHTS, whole)];
  const list = await members.read(SHARD_LIST);
  if (!list) {
    throw (
      members.doubts.get(WEIGHTS) ??
      lacking(
        SHARD_LIST,
        `This is a Keras configuration with no weights: ${WEIGHTS} is missing. ` +
          "In Python, save the whole model with model.save('name.keras')",
      )
    );
  }
  const shards: Hdf5Group[] = [];
  for (const name of about(SHARD_LIST, () => shardsIn(list))) {
    const bytes = await members.read(name);
    if (!bytes) throw lacking(name, `The shard '${name}', which ${SHARD_LIST} lists, is missing`);
    shards.push(open(name, bytes));
  }
  return shards;
}
