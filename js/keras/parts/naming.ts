import { OpError } from '../../base/errors.js';

/** Has the errors of `compute` say that they are in `what`. */
export function naming<T>(what: string, compute: () => T): T {
  try {
    return compute();
  } catch (cause) {
    if (!(cause instanceof OpError)) throw cause;
    throw new OpError(cause.code, `In ${what}: ${cause.message}`, { cause });
  }
}
