// Recognises what came in a file's place: a pointer to it, a page, or a server's error message.

import { invalidArgument, OpError, type ErrorCode } from '../base/errors.js';
import { StandInError } from './absence.js';
import type { OpenFile, Place } from './folder.js';

/** How much of a file's start is looked at. */
export const TELLING_BYTES = 4096;

const PAGE = 'an HTML page, such as an error or sign-in page';
const PAGE_START = /^\s*(<!doctype html|<(html|head|body)[\s>]|<\?xml\s|<!--\s)/i;
// An element with an attribute or an end tag. A vocabulary may well have `<s>` or `<div>` alone.
const ELEMENT = /<([a-z][\w-]*)(\s+[\w-]+=|>.*<\/\1>)/i;
const USUAL_TAG = /^<(a|base|div|h1|link|main|meta|noscript|p|pre|script|style|title)\b/i;
// Names that are only tried, and how a model in text starts.
const GUESSED_PROTO = /(^|\/)(saved_model\.pb(txt)?|variables\.index)$/;
const TEXT_PROTO = /^\s*(#|(saved_model_schema_version|meta_graphs|node|versions|library)\b)/;

/** A file that is not on a server is a page. */
export class PageError extends OpError {}

type Arrival = Required<Place> & Pick<OpenFile, 'isServedAsPage'>;

const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes.subarray(0, TELLING_BYTES));
const isText = (text: string) => !/[^\t-\r -\uffff]/.test(text);
// An asset is free to be a page, or JSON.
const isAsset = (name: string) => name.startsWith('assets/');

function isPage(text: string, { name, isServedAsPage }: Arrival): boolean {
  if (PAGE_START.test(text)) return true;
  if (!isText(text)) return false;
  const start = text.trimStart();
  if (!isAsset(name)) return start.startsWith('<') && ELEMENT.test(start);
  if (isServedAsPage) return ELEMENT.test(start);
  return USUAL_TAG.test(start) && ELEMENT.test(start.split('\n')[0]);
}

function isJsonError(text: string): boolean {
  try {
    const keys = Object.keys(JSON.parse(text));
    if (keys.includes('modelTopology') || keys.includes('class_name')) return false;
    return keys.some((key) => /^(error|message$|msg$|detail$)/i.test(key));
  } catch {
    return false;
  }
}

function refuse({ folder, name }: Arrival, what: string, code: ErrorCode): never {
  const message = `${folder.describe(name)} is ${what}, not the file itself. Check the address, and use the raw file's URL`;
  throw folder.isRemote
    ? new StandInError(code, message)
    : new PageError('INVALID_ARGUMENT', message);
}

/** Throws if a file's first bytes are not its own. `code` is for what a server sent instead. */
export function refuseStandIn(start: Uint8Array, file: Arrival, code: ErrorCode): void {
  const { folder, name } = file;
  const text = textOf(start);
  if (text.startsWith('version https://git-lfs.')) {
    throw invalidArgument(
      `${folder.describe(name)} is a Git LFS pointer, not the file itself. Run \`git lfs pull\`, or download it`,
    );
  }
  if (isAsset(name) && (!folder.isRemote || /\.(html?|xml)$/i.test(name))) return;
  if (isPage(text, file)) refuse(file, PAGE, code);
  const mayBeAnyJson = isAsset(name) && /\.jsonl?$/i.test(name);
  if (folder.isRemote && !mayBeAnyJson && /^\s*\{/.test(text) && isJsonError(text)) {
    refuse(file, 'an error message in JSON', code);
  }
}

/** For a file that is read whole. Unlike weights, none starts with `<`, and text is JSON or a proto. */
export function refuseWholePage(bytes: Uint8Array, file: Arrival, code: ErrorCode): void {
  const text = textOf(bytes);
  if (!file.folder.isRemote || isAsset(file.name) || !isText(text)) return;
  if (
    GUESSED_PROTO.test(file.name) &&
    text.trim() &&
    !TEXT_PROTO.test(text) &&
    !/^\s*</.test(text)
  ) {
    refuse(file, 'other text, such as an error message', code);
  }
  const mayBeOwn = /^\s*([#{[]|[a-z_]+\s*[:{<])/.test(text);
  if (/^\s*</.test(text) || (file.isServedAsPage && !mayBeOwn)) refuse(file, PAGE, code);
}
