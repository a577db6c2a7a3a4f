// Matches what the runtime refuses.

import { expect } from 'vitest';

import type { ErrorCode } from 'tensorloom';

/** For `toThrow`: an `OpError` with that code, whose message holds `text` or matches it. */
export function refusal(code: ErrorCode, text: string | RegExp = ''): Error {
  const message =
    typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text);
  return expect.objectContaining({ name: 'OpError', code, message });
}

/** The same, for `INVALID_ARGUMENT`. */
export const invalid = (text: string | RegExp = '') => refusal('INVALID_ARGUMENT', text);
