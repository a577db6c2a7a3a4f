// The prefixes that the files of checkpoints share.

import { hasFile, type Folder, type Place } from '../files/folder.js';
import { isLitter } from '../files/litter.js';

/** The prefix of a checkpoint that is saved into a folder, or as a `Map`. */
export const DEFAULT_PREFIX = 'ckpt';
/** The prefix of a SavedModel's checkpoint. */
export const VARIABLES_PREFIX = 'variables/variables';

export const INDEX = '.index';

const SHARD = /\.data-\d{5}-of-\d{5}$/;

export const isShard = (name: string) => SHARD.test(name);

/** The data files among `names`, and their indexes. */
export function checkpointFilesAmong(names: readonly string[]): string[] {
  return names.filter(isShard).flatMap((name) => [name, name.replace(SHARD, INDEX)]);
}

/** The checkpoints that are directly in a folder. */
export async function prefixesIn(folder: Folder): Promise<string[]> {
  const prefixes: string[] = [];
  for (const name of await folder.list('')) {
    if (name.endsWith(INDEX) && !isLitter(name) && (await hasFile(folder, name)))
      prefixes.push(name.slice(0, -INDEX.length));
  }
  return prefixes.sort();
}

/**
 * A place whose name, if it has one, is a prefix. Saving and restoring both ask here, so that they
 * agree. A checkpoint keeps its path when a folder of the same name appears beside it.
 */
export async function asPrefix<F extends Folder>({ folder, name }: Place<F>): Promise<Place<F>> {
  if (name !== undefined)
    return { folder, name: name.replace(/(?<=.)\.(index|data-\d+-of-\d+)$/, '') };
  const beside = folder.inParent;
  if (!beside || !(await hasFile(beside.folder, beside.name + INDEX))) return { folder };
  return { folder: beside.folder as F, name: beside.name };
}
