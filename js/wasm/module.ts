// The loaded WebAssembly module, and the errors that it reports.

import { ERROR_CODES, OpError } from '../base/errors.js';
import type { Core } from './native.js';

let loaded: Core | undefined;
let failure: { code: number; message: string } | undefined;
let thrownByUser: { message: string; error: unknown } | undefined;

/** The module. Throws before `init()` has finished. */
export function core(): Core {
  if (loaded) return loaded;
  throw new OpError('FAILED_PRECONDITION', 'Tensorloom is not loaded yet: `await tl.init()` first');
}

/** Makes `module` the one that `core()` returns. */
export function adoptCore(module: Core): void {
  module.host = {
    fail(code, address, length) {
      const bytes = module.HEAPU8.slice(address, address + length);
      failure = { code, message: new TextDecoder().decode(bytes) };
    },
  };
  // Engines keep an object with so many properties as a hash table, unless it is a prototype.
  loaded = Object.create(module) as Core;
}

/** Notes what a user's callback threw, to be the `cause` of the failure that has its `message`. */
export function noteUserError(message: string, error: unknown): void {
  thrownByUser = { message, error };
}

/** Wrap every call into the module in this: it returns the result, or throws the call's failure. */
export function checked<T>(result: T): T {
  if (failure === undefined) return result;
  const { code, message } = failure;
  // The core may have absorbed the user's error, as it does when folding a constant.
  const cause = thrownByUser && message.includes(thrownByUser.message) ? thrownByUser : undefined;
  failure = thrownByUser = undefined;
  throw new OpError(ERROR_CODES[code - 1], message, cause && { cause: cause.error });
}
