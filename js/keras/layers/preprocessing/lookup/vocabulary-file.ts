// `vocabulary.txt`: the tokens joined by line ends, with nothing escaped.

import { OpError } from '../../../../base/errors.js';
import {
  bytesOfToken,
  describeToken,
  isUtf8,
  textOfToken,
  tokenOfBytes,
  toToken,
  type Token,
  type TokenDType,
} from './tokens.js';

export const VOCABULARY_FILE = 'vocabulary.txt';

const UTF8_MARK = '\xef\xbb\xbf';

/** Python writes a text file in the system's way: on Windows, with CRLF and in its code page. */
function linesOf(bytes: Uint8Array, first: Token | undefined): string[] {
  let text = tokenOfBytes(bytes);
  // With no special token in front, the mark may be part of a token.
  if (first !== undefined && text.startsWith(UTF8_MARK + first))
    text = text.slice(UTF8_MARK.length);
  if (!text.includes('\r\n') || /(^|[^\r])\n/.test(text)) return text.split('\n');
  if (!isUtf8(text)) text = toToken(textOfToken(text, 'windows-1252'), 'string') as string;
  return text.split('\r\n');
}

/** The token '\n', which a model of characters often has, looks like two empty lines. */
function withLineEndToken(lines: string[], from: number): string[] {
  const at = lines.findIndex(
    (line, index) => index >= from && line === '' && lines[index + 1] === '',
  );
  return at < 0 ? lines : lines.toSpliced(at, 2, '\n');
}

/** `size` is the number of tokens that the settings promise, `special` ones included. */
export function readVocabulary(
  bytes: Uint8Array,
  dtype: TokenDType,
  special: readonly (Token | null)[],
  size: number | null,
): (Token | null)[] {
  let lines = bytes.length === 0 && !size ? [] : linesOf(bytes, special[0] ?? undefined);
  if (size !== null && lines.length > size && dtype === 'string') {
    lines = withLineEndToken(lines, special.length);
  }
  while (lines.length > (size ?? 0) && lines.at(-1) === '') lines.pop();
  if (size !== null && lines.length !== size) {
    throw new OpError(
      'DATA_LOSS',
      `${VOCABULARY_FILE} has ${lines.length} lines for ${size} tokens` +
        (lines.length > size ? '. Keras cannot store a token that holds a line end' : ''),
    );
  }
  return lines.map((line, index) => {
    if (special[index] === null && line === 'None') return null;
    if (dtype === 'string') return line;
    if (/^\s*[-+]?\d+\s*$/.test(line)) return toToken(BigInt(line), dtype);
    throw new OpError('DATA_LOSS', `${VOCABULARY_FILE} has ${describeToken(line)} for an integer`);
  });
}

/** Whether Keras would read the same tokens back. Python sees many characters as line ends. */
export function fitsFile(tokens: readonly (Token | null)[]): boolean {
  // eslint-disable-next-line no-control-regex
  const lineEnd = /[\n-\r\x1c-\x1e]|\xc2\x85|\xe2\x80[\xa8\xa9]/;
  return (
    tokens.at(-1) !== '' && tokens.every((token) => token !== null && !lineEnd.test(`${token}`))
  );
}

export const writeVocabulary = (tokens: readonly (Token | null)[]) =>
  bytesOfToken(tokens.join('\n'));
