// Things that share a name get the keys `name`, `name_1`, ... in turn, so only their order tells
// them apart. Restoring some of them would hand out the values of others.

import { OpError } from '../base/errors.js';

// What `variable` calls one that is given no name.
const UNNAMED = 'Variable';
const MARK = '/.ATTRIBUTES/NAMESAKES';

/** The things of one state that asked for the same key. */
export interface Namesakes {
  readonly key: string;
  /** The keys that they got. */
  readonly given: string[];
  /** What follows each of those in the key of a tensor that is always saved. */
  readonly suffix: string;
  /** Whether the key is one that any number of things get by default. */
  readonly isDefault: boolean;
  /** Whether the key is a property of the caller's object, rather than a thing's own name. */
  readonly isChosen: boolean;
}

export const isUnnamed = ({ name }: { name: string }) => name === UNNAMED;

/** Whether an entry only says that its `name_1` is a second `name`, rather than a name of its own. */
export const isMark = (key: string) => key.endsWith(MARK);

/** The marks that a checkpoint of these needs, each with the number of namesakes. */
export function marksOf(groups: Iterable<Namesakes>): [string, number][] {
  return [...groups]
    .filter(({ given, isDefault }) => given.length > 1 && !isDefault)
    .map(({ key, given }) => [key + MARK, given.length]);
}

/** Throws unless the checkpoint has as many of each name as the state. */
export function requireSameNumbers(groups: readonly Namesakes[], has: (key: string) => boolean) {
  const taken = new Set(groups.flatMap(({ given }) => given));
  for (const { key, given, suffix, isDefault, isChosen } of groups) {
    if (given.length === 1 && (isChosen || !(isDefault || has(key + MARK)))) continue;
    const stored = given.filter((each) => has(each + suffix));
    for (let n = 1; taken.has(`${key}_${n}`) || has(`${key}_${n}${suffix}`); n++)
      if (!taken.has(`${key}_${n}`)) stored.push(`${key}_${n}`);
    if (stored.length <= given.length) continue;
    throw new OpError(
      'FAILED_PRECONDITION',
      `The checkpoint has ${stored.length} things called '${key}', which only their order tells ` +
        `apart, but ${given.length} would be restored. Restore them all, or choose among them in ` +
        `an object, by the keys '${stored.slice(0, 10).join("', '")}'`,
    );
  }
}
