// Imports code that only some models need.

import { OpError } from '../../base/errors.js';

/** `purpose` follows "the code that". */
export async function importCode<T>(purpose: string, importing: () => Promise<T>): Promise<T> {
  try {
    return await importing();
  } catch (cause) {
    throw new OpError(
      'UNAVAILABLE',
      `Cannot fetch the code that ${purpose}. All the .js files of the package's dist/, ` +
        `or of your bundle, must be served together. ${(cause as Error).message}`,
      { cause },
    );
  }
}
