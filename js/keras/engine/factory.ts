// `layers.dense(16, options)`, as opposed to `new layers.Dense({ units: 16, ...options })`.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { isPlainObject } from '../../trace/nest.js';
import type { Layer, LayerOptions } from './layer.js';

type Options<L extends Layer> = LayerOptions & Partial<L['config']>;

/** The settings that `Keys` names, and then the others. */
export type FactoryArguments<L extends Layer, Keys extends (keyof L['config'])[]> = [
  ...{ [I in keyof Keys]: L['config'][Keys[I]] },
  options?: Options<L>,
];

/** Takes the required settings in Keras's order, and then the others; or all of them as one object. */
export interface Factory<L extends Layer, Keys extends (keyof L['config'])[]> {
  (...args: FactoryArguments<L, Keys>): L;
  (options?: Options<L>): L;
}

/** `keys` names the settings that may be given by position. */
export function factory<L extends Layer, const Keys extends (keyof L['config'] & string)[]>(
  type: (new (options: never) => L) & { className?: string },
  ...keys: Keys
): Factory<L, Keys> {
  return (...args: unknown[]) => {
    const last = args.at(-1);
    const options = last === undefined || isPlainObject(last) ? args.pop() : {};
    if (args.length > keys.length) {
      throw invalidArgument(
        `${type.className} takes (${[...keys, 'options'].join(', ')}), ` +
          `but is also given ${describeValue(args[keys.length])}`,
      );
    }
    const required = Object.fromEntries(args.map((value, index) => [keys[index], value]));
    return new type({ ...required, ...(options as object) } as never);
  };
}
