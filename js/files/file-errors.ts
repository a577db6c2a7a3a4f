// Errors that name the file which they are about.

import { OpError, type ErrorCode } from '../base/errors.js';

const SYSTEM_CODES: Record<string, ErrorCode> = {
  EACCES: 'PERMISSION_DENIED',
  EPERM: 'PERMISSION_DENIED',
  EROFS: 'PERMISSION_DENIED',
  NotAllowedError: 'PERMISSION_DENIED',
  ENOSPC: 'RESOURCE_EXHAUSTED',
  QuotaExceededError: 'RESOURCE_EXHAUSTED',
  RangeError: 'RESOURCE_EXHAUSTED',
  EEXIST: 'FAILED_PRECONDITION',
  EISDIR: 'FAILED_PRECONDITION',
  ENOTDIR: 'FAILED_PRECONDITION',
};

/** An `OpError` for a failure of the disk or the network. `action` is such as `'read x.pb'`. */
export function fileError(action: string, cause: unknown): OpError {
  if (cause instanceof OpError) return cause;
  const { code = '', name, message } = cause as Error & { code?: string };
  const status = SYSTEM_CODES[code] ?? SYSTEM_CODES[name] ?? 'UNAVAILABLE';
  return new OpError(status, `Cannot ${action}: ${message}`, { cause });
}

/** Calls `parse`, and starts the message of any `OpError` with the file that it is about. */
export function inFile<T>(where: string, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    if (!(cause instanceof OpError)) throw cause;
    throw new OpError(cause.code, `${where}: ${cause.message}`, { cause });
  }
}
