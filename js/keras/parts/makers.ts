// What regularizers, constraints, losses and metrics share: they are made from settings, found by
// Keras's names, and stored as a class with its settings.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { isPlainObject } from '../../trace/nest.js';
import {
  camelCase,
  isSerialized,
  mapKeys,
  snakeCase,
  type Serialized,
  type StoredConfig,
} from '../engine/config.js';

/** The smallest number that Keras divides by or takes the logarithm of. */
export const EPSILON = 1e-7;

/** Something that a Keras file can hold. */
export interface Storable {
  /** Its class and settings, as Keras 3 stores them. */
  serialize(): Serialized;
}

/** Takes settings in Keras's order, or by name in a last object. `new` is optional. */
export interface Maker<Settings, Made> {
  (...args: [...Settings[keyof Settings][], Partial<Settings>] | Settings[keyof Settings][]): Made;
  new (
    ...args: [...Settings[keyof Settings][], Partial<Settings>] | Settings[keyof Settings][]
  ): Made;
  /** @internal */
  readonly className: string;
}

export function storedAs(module: string, className: string, settings: object): Serialized {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const config = mapKeys(Object.fromEntries(given), snakeCase);
  return { module: `keras.${module}`, class_name: className, config, registered_name: null };
}

/** `defaults` has the settings in Keras's order, with `undefined` for those that are required. */
export function maker<Settings extends object, Made extends object>(
  [module, className]: [module: string, className: string],
  defaults: { [Key in keyof Settings]: Settings[Key] | undefined },
  make: (settings: Settings) => Made,
): Maker<Settings, Made & Storable> {
  const keys = Object.keys(defaults);
  // Not an arrow function, which `new` would refuse.
  function create(...args: unknown[]) {
    const options = (isPlainObject(args.at(-1)) ? args.pop() : {}) as StoredConfig;
    checkOptions(className, options, ...keys);
    if (args.length > keys.length)
      throw invalidArgument(`${className} takes { ${keys.join(', ')} }`);
    const settings: StoredConfig = { ...defaults };
    for (const [index, key] of keys.entries()) {
      const given = options[key] === undefined ? args[index] : options[key];
      if (given !== undefined) settings[key] = given;
      if (settings[key] === undefined) throw invalidArgument(`${className} needs ${key}`);
    }
    const serialize = () => storedAs(module, className, settings);
    const made = make(settings as Settings);
    return 'serialize' in made ? made : Object.assign(made, { serialize });
  }
  return Object.assign(create, { className }) as never;
}

export function requireCounts(least: number, settings: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(settings)) {
    if (value === undefined || (Number.isSafeInteger(value) && Number(value) >= least)) continue;
    const wanted = `a whole number of at least ${least}`;
    throw invalidArgument(`${name} must be ${wanted}, but is ${describeValue(value)}`);
  }
}

/** The same for `MaxNorm`, `maxNorm` and `max_norm`. */
export const plainName = (name: string) => name.replaceAll('_', '').toLowerCase();

/** A maker that is given uncalled stands for its defaults, as its name does. */
export const nameIfMaker = (option: unknown) =>
  typeof option === 'function' && 'className' in option ? option.className : option;

export const isName = (option: unknown) => typeof nameIfMaker(option) === 'string';

type AnyMaker<Made> = ((settings?: never) => Made) & { className: string };

/** The makers of one kind, and other names for their classes. */
export interface Catalog {
  kind: string;
  makers: object;
  aliases?: Record<string, string>;
}

/** What a name or a stored object stands for. `changes` are settings that replace its own. */
export function makeFrom<Made>(
  { kind, makers, aliases = {} }: Catalog,
  option: unknown,
  changes: StoredConfig = {},
): Made {
  const name = isSerialized(option) ? option.class_name : option;
  const all = Object.values(makers).filter((each) => each.className) as AnyMaker<Made>[];
  const plain = typeof name === 'string' ? plainName(name) : '';
  const wanted = Object.hasOwn(aliases, plain) ? plainName(aliases[plain]) : plain;
  const found = all.find(({ className }) => plainName(className) === wanted);
  if (!found) {
    const known = [...new Set(all.map(({ className }) => className))].join(', ');
    throw invalidArgument(`Unknown ${kind} ${describeValue(name)}; there are ${known}`);
  }
  // The class decides both of these.
  const { dtype: _, fn: __, ...stored } = isSerialized(option) ? Object(option.config) : {};
  return found({ ...mapKeys(stored, camelCase), ...changes } as never);
}
