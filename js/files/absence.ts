// The failures that may only mean that a server does not have a file.

import { hasCode, OpError } from '../base/errors.js';
import type { Folder } from './folder.js';

/** A server answered with success, but not with the file, which may or may not exist. */
export class StandInError extends OpError {}

/**
 * There was no answer, or one such as 400 or 500. Some servers say so that they lack a file, and to
 * a page a 404 without CORS headers is no answer.
 */
export class UnansweredError extends OpError {}

/** A server kept saying to come back later. */
export class BusyError extends OpError {}

/**
 * Whether a search may go on to other names. Servers that hide what they hold answer 403 for a file
 * that they lack, and others send a page. Only `NOT_FOUND` shows that the file does not exist.
 */
export function isMissing(error: unknown, folder: Folder): error is OpError {
  if (error instanceof StandInError || error instanceof UnansweredError) return true;
  return hasCode(error, 'NOT_FOUND') || (!!folder.isRemote && hasCode(error, 'PERMISSION_DENIED'));
}

/** The same, where doing without the file cannot give a wrong result. */
export function mayBeMissing(error: unknown, folder: Folder): error is OpError {
  return error instanceof BusyError || isMissing(error, folder);
}

export const isSurelyMissing = (error: unknown) =>
  hasCode(error, 'NOT_FOUND') && !(error instanceof StandInError);
