// An op as a row of a table: the names of its arguments, and the function that computes it.

import { describeValue, invalidArgument, OpError } from '../../../base/errors.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Nested } from '../../engine/nested.js';
import { asTensor, type Value } from './values.js';

/** By name, in camel case. */
export type Arguments = Record<string, unknown>;

export interface Input {
  readonly name: string;
  readonly kind: 'tensor' | 'asGiven' | 'optional' | 'rest';
}

const KINDS: Record<string, Input['kind']> = {
  '': 'tensor',
  '!': 'asGiven',
  '?': 'optional',
  '...': 'rest',
};

export interface Definition<Result = Nested<Tensor>> {
  /** The arguments of Keras's `call`. */
  readonly inputs: readonly Input[];
  /** Those of its constructor, with their defaults. `undefined` means required. */
  readonly settings: Readonly<Arguments>;
  readonly compute: (...args: never[]) => Result;
}

/**
 * `compute` takes the inputs and then the settings, in order. Among the names in `inputs`, `x`
 * arrives as a tensor, `x!` as it was given, and `x?` as it was given or as `null`. `...x` is
 * Python's `*x`, and arrives as an array.
 */
export function op<Result extends Nested<Tensor>>(
  inputs: string,
  settings: Arguments,
  compute: (...args: never[]) => Result,
): Definition<Result> {
  const parse = (text: string): Input => ({
    name: text.replace(/\W/g, ''),
    kind: KINDS[text.replace(/\w/g, '')],
  });
  return { inputs: inputs.split(' ').map(parse), settings, compute };
}

export const namesOf = ({ inputs, settings }: Definition) => [
  ...inputs.map(({ name }) => name),
  ...Object.keys(settings),
];

export const unsupported = (what: string, value: unknown) =>
  new OpError('UNIMPLEMENTED', `${what} = ${describeValue(value)} is not supported`);

/** The entry that a setting names. */
export function choose<T>(what: string, value: unknown, choices: Record<string, T>): T {
  if (!Object.hasOwn(choices, String(value))) throw unsupported(what, value);
  return choices[String(value)];
}

/** Throws if any of these settings is in use. */
export function refuseSettings(settings: Arguments): void {
  for (const [key, value] of Object.entries(settings)) if (value) throw unsupported(key, value);
}

/** `given` in the order of `compute`, with the defaults filled in. */
export function bind(definition: Definition, given: Arguments): unknown[] {
  const { inputs, settings } = definition;
  const names = namesOf(definition);
  for (const [key, value] of Object.entries(given)) {
    // Later versions add arguments, which are off by default.
    if (!names.includes(key) && value !== false && value !== null && value !== undefined) {
      throw invalidArgument(`It has no argument '${key}'; it takes ${names.join(', ')}`);
    }
  }
  const required = (name: string) => {
    if (given[name] !== undefined && given[name] !== null) return given[name];
    throw invalidArgument(`It needs the argument '${name}'`);
  };
  const setting = ([name, fallback]: [string, unknown]) => {
    if (fallback === undefined) return required(name);
    const value = given[name] === undefined ? fallback : given[name];
    if (typeof fallback !== 'boolean') return value;
    if (value === null || value === 0 || value === 1 || typeof value === 'boolean') return !!value;
    throw invalidArgument(`${name} must be true or false, but is ${describeValue(value)}`);
  };
  return [
    ...inputs.map(({ name, kind }) =>
      kind === 'optional' ? (given[name] ?? null) : required(name),
    ),
    ...Object.entries(settings).map(setting),
  ];
}

export function evaluate<Result extends Nested<Tensor>>(
  definition: Definition<Result>,
  given: Arguments,
): Result {
  const args = bind(definition, given).map((value, index) =>
    definition.inputs[index]?.kind === 'tensor' ? asTensor(value as Value) : value,
  );
  try {
    return definition.compute(...(args as never[]));
  } catch (cause) {
    // The tables trust the types of their arguments, and a file may hold anything.
    if (!(cause instanceof TypeError || cause instanceof RangeError)) throw cause;
    const all = namesOf(definition).map((name, i) => `${name} = ${describeValue(args[i])}`);
    throw invalidArgument(`An argument has the wrong type, among ${all.join(', ')}`, { cause });
  }
}
