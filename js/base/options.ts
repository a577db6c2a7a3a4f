// Checks the objects of options that functions take.

import { describeValue, invalidArgument } from './errors.js';

/**
 * Returns `options`, or throws if it is no object or has a key besides `name` and `keys`. A
 * misspelt or positional option would otherwise give a wrong result in silence.
 */
export function checkOptions<Options extends object>(
  caller: string,
  options: Options,
  ...keys: (keyof Options & string)[]
): Options {
  const accepted = () => `{ ${[...new Set([...keys, 'name'])].join(', ')} }`;
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalidArgument(
      `${caller} takes its options as an object, ${accepted()}, but got ${describeValue(options)}`,
    );
  }
  for (const key in options) {
    if (key === 'name' || keys.includes(key)) continue;
    throw invalidArgument(`${caller} has no option '${key}'; it takes ${accepted()}`);
  }
  return options;
}
