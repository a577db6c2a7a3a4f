// The errors that the package throws.

import { redactUrls } from './redact.js';

/** TensorFlow's error statuses, in the order of their numbers, which start at 1. */
export const ERROR_CODES = [
  'CANCELLED',
  'UNKNOWN',
  'INVALID_ARGUMENT',
  'DEADLINE_EXCEEDED',
  'NOT_FOUND',
  'ALREADY_EXISTS',
  'PERMISSION_DENIED',
  'RESOURCE_EXHAUSTED',
  'FAILED_PRECONDITION',
  'ABORTED',
  'OUT_OF_RANGE',
  'UNIMPLEMENTED',
  'INTERNAL',
  'UNAVAILABLE',
  'DATA_LOSS',
  'UNAUTHENTICATED',
] as const;

/** The name of a TensorFlow status, such as `'INVALID_ARGUMENT'`. */
export type ErrorCode = (typeof ERROR_CODES)[number];

/**
 * Something the runtime refused. The runtime works as before afterwards.
 *
 * @example
 * try {
 *   tl.gather([1, 2, 3], [3]);
 * } catch (error) {
 *   if (error instanceof tl.OpError) console.log(error.code); // 'INVALID_ARGUMENT'
 * }
 */
export class OpError extends Error {
  override readonly name = 'OpError';

  /** TensorFlow's name for the kind of failure. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    // A URL can come from anywhere: an argument, a model's files, or the platform's own message.
    super(redactUrls(message), options);
    this.code = code;
  }
}

/** A property that has no meaning in the current mode, such as `op` of an eager tensor. */
export class AttributeError extends Error {
  override readonly name = 'AttributeError';
}

/** An `OpError` for the commonest refusal. */
export function invalidArgument(message: string, options?: ErrorOptions): OpError {
  return new OpError('INVALID_ARGUMENT', message, options);
}

/** Whether `error` is an `OpError` with one of those codes. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): error is OpError {
  return error instanceof OpError && codes.includes(error.code);
}

/** Throws unless `fn`, the callback given to `caller`, is a function. */
export function requireFunction(fn: unknown, caller: string): void {
  if (typeof fn === 'function') return;
  throw invalidArgument(`${caller}() needs a function, but was given ${describeValue(fn)}`);
}

/** The key under which an object says how messages speak of it. */
export const DESCRIPTION = /* @__PURE__ */ Symbol.for('tensorloom.description');

/** A short description of a user's value, for an error message. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(redactUrls(value).slice(0, 80));
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if (DESCRIPTION in value) return String(value[DESCRIPTION]);
  return `an object (${value.constructor?.name ?? 'Object'})`;
}
