// An op as a row of a table: the names of its arguments, and the function that computes it.

import { describeValue, invalidArgument, OpError } from '../../../base/errors.js';
import type { Tensor } from '../../../values/tensor.js';
import { KerasTensor } from '../../engine/keras-tensor.js';
import type { Nested } from '../../engine/nested.js';
import { asTensor, plainNumbers, type Value } from './values.js';

/** By name, in camel case. */
export type Arguments = Record<string, unknown>;

/** By the mark on an input's name. */
const KINDS = {
  '': 'tensor',
  '!': 'asGiven',
  '?': 'optional',
  '...': 'rest',
  '**': 'keywords',
} as const;

export interface Input {
  readonly name: string;
  readonly kind: (typeof KINDS)[keyof typeof KINDS];
}

export interface Definition<Result = Nested<Tensor>> {
  /** The arguments of Keras's `call`. */
  readonly inputs: readonly Input[];
  /** Those of its constructor, with their defaults. `undefined` means required. */
  readonly settings: Readonly<Arguments>;
  readonly compute: (...args: never[]) => Result;
}

/**
 * `compute` takes the inputs and then the settings, in order. Among the names in `inputs`, `x`
 * arrives as a tensor, `x!` as it was given, and `x?` as it was given or as `null`. `...x` is an
 * array of all the arguments, and `**x` an object of those that have no other place.
 */
export function op<Result extends Nested<Tensor>>(
  inputs: string,
  settings: Arguments,
  compute: (...args: never[]) => Result,
): Definition<Result> {
  const parse = (text: string): Input => ({
    name: text.replace(/\W/g, ''),
    kind: KINDS[text.replace(/\w/g, '') as keyof typeof KINDS],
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

const isOff = (value: unknown) => value === undefined || value === null || value === false;

/** `given` in the order of `compute`, with the defaults filled in. */
function bind(definition: Definition, given: Arguments): unknown[] {
  const { inputs, settings } = definition;
  const names = namesOf(definition);
  // Later versions add arguments, which are off by default.
  const others = Object.entries(given).filter(
    ([key, each]) => !names.includes(key) && !isOff(each),
  );
  if (others.length > 0 && inputs.at(-1)!.kind !== 'keywords') {
    throw invalidArgument(`It has no argument '${others[0][0]}'; it takes ${names.join(', ')}`);
  }
  const required = (name: string) => {
    if (given[name] !== undefined && given[name] !== null) return given[name];
    throw invalidArgument(`It needs the argument '${name}'`);
  };
  const input = ({ name, kind }: Input) => {
    if (kind === 'keywords') return Object.fromEntries(others);
    if (kind === 'optional') return given[name] ?? null;
    const value = required(name);
    return kind !== 'tensor' || value instanceof KerasTensor ? value : asTensor(value as Value);
  };
  const setting = ([name, fallback]: [string, unknown]) => {
    if (fallback === undefined) return plainNumbers(required(name));
    const value = given[name] === undefined ? fallback : plainNumbers(given[name]);
    if (typeof fallback !== 'boolean') return value;
    if (isOff(value) || value === true || value === 0 || value === 1) return Boolean(value);
    throw invalidArgument(`${name} must be true or false, but is ${describeValue(value)}`);
  };
  return [...inputs.map(input), ...Object.entries(settings).map(setting)];
}

export function evaluate(definition: Definition, given: Arguments): Nested<Tensor> {
  const args = bind(definition, given);
  try {
    return definition.compute(...(args as never[]));
  } catch (cause) {
    // The tables trust the types of their arguments, and a file may hold anything.
    if (!(cause instanceof TypeError || cause instanceof RangeError)) throw cause;
    const all = namesOf(definition).map((name, i) => `${name} = ${describeValue(args[i])}`);
    throw invalidArgument(`An argument has the wrong type, among ${all.join(', ')}`, { cause });
  }
}
