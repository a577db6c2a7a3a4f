// A Keras model's `save`: chooses the format, and puts a `.keras` file in its place.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { isFileHandle, replaceContents } from '../../files/handle-writing.js';
import { fileError } from '../../files/file-errors.js';
import { inTurn, writingTo, type Files } from '../../files/write.js';
import { isDestination, locateDestination } from '../../platform/destination.js';
import type { FileDestination } from '../../platform/locate.js';
import { isPlainObject } from '../../trace/nest.js';
import type { ArchiveParts } from './write-archive.js';

/** Where a Keras model may be saved: also one file of a browser's file system. */
export type KerasDestination = FileDestination | FileSystemFileHandle;

/** The options of a Keras model's `save`. */
export interface SaveOptions {
  /** By default `'keras'` for a name that ends in `.keras` and for a file's handle. */
  format?: 'keras' | 'saved_model';
}

/** The ways in which one model is saved. */
export interface Savers {
  savedModel(destination: FileDestination | undefined): Promise<Files | void>;
  snapshot(): Promise<ArchiveParts>;
}

const NAME_IN_FOLDER = 'model.keras';

/** That of a path or a file's handle. A folder's handle has none that counts. */
function nameOf(destination: KerasDestination | undefined): string {
  if (isFileHandle(destination)) return destination.name;
  if (typeof destination === 'string') return destination;
  return (destination as URL | undefined)?.pathname ?? '';
}

function formatFor(destination: KerasDestination | undefined, options: SaveOptions) {
  const name = nameOf(destination);
  if (/\.(h5|hdf5)$/i.test(name)) {
    throw new OpError(
      'UNIMPLEMENTED',
      "Keras's older .h5 format is read, but not written. Save to a name that ends in .keras",
    );
  }
  const isFile = isFileHandle(destination);
  const { format = isFile || /\.keras$/i.test(name) ? 'keras' : 'saved_model' } = options;
  if (format === 'keras' || (format === 'saved_model' && !isFile)) return format;
  throw invalidArgument(
    format === 'saved_model'
      ? "A SavedModel needs a folder, but save() is given a file's handle"
      : `format must be 'keras' or 'saved_model', but is ${describeValue(format)}`,
  );
}

async function toArchive(parts: Promise<ArchiveParts>): Promise<Uint8Array<ArrayBuffer>> {
  const taken = await parts;
  const { writeArchive } = await import('./write-archive.js').catch((cause: Error) => {
    throw new OpError(
      'UNAVAILABLE',
      "Cannot fetch the code that writes .keras files. All the .js files of the package's dist/, " +
        `or of your bundle, must be served together. ${cause.message}`,
      { cause },
    );
  });
  return writeArchive(taken);
}

async function replaceFile(destination: KerasDestination, parts: Promise<ArchiveParts>) {
  if (isFileHandle(destination)) {
    return replaceContents(destination, [await toArchive(parts)]).catch((error) => {
      throw fileError(`write to '${destination.name}'`, error);
    });
  }
  const { folder, name = NAME_IN_FOLDER } = await locateDestination(destination);
  if (folder.inParent && /\.keras$/i.test(folder.inParent.name)) {
    throw new OpError(
      'FAILED_PRECONDITION',
      `Cannot write the file ${folder.describe('')}, because a folder has that name`,
    );
  }
  const bytes = await toArchive(parts);
  await writingTo(folder, () => folder.write(name, [bytes]));
}

/** `args` is a destination, options, both or neither. */
export async function save(args: unknown[], savers: Savers): Promise<Files | Uint8Array | void> {
  const isPlace = (value: unknown) => isDestination(value) || isFileHandle(value);
  const [given, options = {}] =
    isPlainObject(args[0]) && !isPlace(args[0]) ? [null, ...args] : args;
  const destination = (given ?? undefined) as KerasDestination | undefined;
  if (destination !== undefined && !isPlace(destination)) {
    throw invalidArgument(`save() needs a path or a handle, but is given ${describeValue(given)}`);
  }
  const format = formatFor(destination, checkOptions('save()', options as SaveOptions, 'format'));
  if (format === 'saved_model') return savers.savedModel(destination as FileDestination);
  const parts = savers.snapshot();
  if (destination === undefined) return toArchive(parts);
  // It may fail while earlier saves are still being written.
  parts.catch(() => undefined);
  return inTurn(() => replaceFile(destination, parts));
}
