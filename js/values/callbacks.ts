// How the module calls a user's JavaScript. bindings/host_call.h is the other end.

import { describeValue, ERROR_CODES, OpError } from '../base/errors.js';
import { tidy } from './lifetime.js';
import { withDefaultGraph } from './mode.js';
import { noteUserError } from '../wasm/module.js';
import type { ReplyAddress } from '../wasm/native.js';
import { Reply, request } from './wire.js';

// The engine's stack overflowing inside WebAssembly would skip C++ destructors.
const MAX_NESTING = 100;

let nesting = 0;

/** Call it once the reply has been read, so that the tensors in it are freed. */
export function requireShallowNesting(): void {
  if (nesting <= MAX_NESTING) return;
  throw new OpError('RESOURCE_EXHAUSTED', `JavaScript ops are nested over ${MAX_NESTING} deep`);
}

/** Puts the message of what a callback threw in the request, and returns its code's number. */
function reportToCore(error: unknown): number {
  const ownMessage = (error as Partial<Error> | null | undefined)?.message;
  const message = typeof ownMessage === 'string' ? ownMessage : describeValue(error);
  noteUserError(message, error);
  request().text(message);
  const code = error instanceof OpError ? ERROR_CODES.indexOf(error.code) : -1;
  return 1 + (code >= 0 ? code : ERROR_CODES.indexOf('UNKNOWN'));
}

/** A function for the module to call, which runs `serve` eagerly in a `tidy`, and never throws. */
export function hostCallback(serve: (reply: Reply, context: number) => void) {
  return (context: number, address: ReplyAddress): number => {
    nesting++;
    try {
      withDefaultGraph(null, () => tidy(() => serve(new Reply(address), context)));
      return 0;
    } catch (error) {
      return reportToCore(error);
    } finally {
      nesting--;
    }
  };
}
