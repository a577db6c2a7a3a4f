// Recognises what came in a file's place: a pointer to it, a page, or a server's error message.

import { invalidArgument, OpError, type ErrorCode } from '../base/errors.js';
import type { Folder } from './folder.js';

/** A server answered with success, but not with the file, which may or may not exist. */
export class StandInError extends OpError {}

const MAX_MESSAGE_BYTES = 4096;

function isJsonError(start: Uint8Array): boolean {
  if (start.length > MAX_MESSAGE_BYTES) return false;
  try {
    const keys = Object.keys(JSON.parse(new TextDecoder().decode(start)));
    return keys.some((key) => /^(error|message$|msg$|detail$)/i.test(key));
  } catch {
    return false;
  }
}

/** Throws if a file's first bytes are not its own. `code` is for what a server sent instead. */
export function refuseStandIn(start: Uint8Array, folder: Folder, name: string, code: ErrorCode) {
  const text = new TextDecoder().decode(start.subarray(0, 256));
  const where = folder.describe(name);
  if (text.startsWith('version https://git-lfs.')) {
    throw invalidArgument(
      `${where} is a Git LFS pointer, not the file itself. Run \`git lfs pull\`, or download it`,
    );
  }
  const refuse = (what: string) => {
    const message = `${where} is ${what}, not the file itself. Check the address, and use the raw file's URL`;
    throw folder.isRemote ? new StandInError(code, message) : invalidArgument(message);
  };
  // An asset is free to be a page, or JSON.
  const isAsset = name.startsWith('assets/');
  if (isAsset && (!folder.isRemote || /\.(html?|xml)$/i.test(name))) return;
  if (/^\s*(<!doctype html|<(html|head|body)[\s>]|<\?xml\s|<!--\s)/i.test(text)) {
    refuse('an HTML page, such as an error or sign-in page');
  }
  if (folder.isRemote && !/\.jsonl?$/i.test(name) && /^\s*\{/.test(text) && isJsonError(start)) {
    refuse('an error message in JSON');
  }
}
