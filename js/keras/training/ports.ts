// Matches what is given for a model's inputs or outputs, by position or by name, to each of them.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { isPlainObject } from '../../trace/nest.js';
import { isSerialized } from '../engine/config.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import { instancesIn, type Nested } from '../engine/nested.js';
import { keysOf } from '../model/lowered.js';

export const isByName = (value: unknown): value is Record<string, unknown> =>
  isPlainObject(value) && !isSerialized(value);

/** The items of `given`, if it is arranged like `declared`. */
function itemsLike(declared: Nested<KerasTensor>, given: unknown): unknown[] | undefined {
  if (declared instanceof KerasTensor) return [given];
  const keys = Array.isArray(declared) ? Object.keys(declared) : Object.keys(declared).sort();
  const fits = Array.isArray(declared) ? Array.isArray(given) : isByName(given);
  if (!fits || Object.keys(given!).length !== keys.length) return undefined;
  if (!keys.every((key) => Object.hasOwn(given!, key))) return undefined;
  const items = keys.map((key) => itemsLike(Reflect.get(declared, key), Reflect.get(given!, key)));
  return items.includes(undefined) ? undefined : items.flat();
}

/** A model's inputs, or its outputs. */
export class Ports {
  readonly all: KerasTensor[];
  readonly names: string[];

  constructor(
    readonly kind: 'input' | 'output',
    private readonly declared: Nested<KerasTensor>,
  ) {
    this.all = instancesIn(KerasTensor, declared);
    this.names = keysOf(declared);
  }

  /** An item for each, or `undefined` for one that an object leaves out. */
  arrange(given: unknown, what: string): unknown[] {
    const { names, all, kind } = this;
    if (all.length === 1 && !isByName(given)) return [given];
    if (Array.isArray(given) && given.length === all.length) return given;
    const nested =
      this.declared instanceof KerasTensor ? undefined : itemsLike(this.declared, given);
    if (nested) return nested;
    const expected = `the model's ${kind}s are { ${names.join(', ')} }`;
    if (!isByName(given))
      throw invalidArgument(`${what} is ${describeValue(given)}, but ${expected}`);
    const items = names.map((): unknown => undefined);
    for (const [key, item] of Object.entries(given)) {
      const index = names.includes(key)
        ? names.indexOf(key)
        : all.findIndex(({ name }) => name === key);
      if (index < 0) throw invalidArgument(`${what} has '${key}', but ${expected}`);
      items[index] = item;
    }
    return items;
  }

  /** Such as `x`, or `x for 'ids'` if there are several. */
  describe(what: string, index: number): string {
    return this.all.length === 1 ? what : `${what} for '${this.names[index]}'`;
  }
}
