// The entries of a vocabulary, in a form that a Map can hold and that sorts as Keras's do.

import { describeValue, invalidArgument } from '../../../../base/errors.js';
import { fromInt64, toInt64 } from '../../../../proto/attr-value.js';
import { tensor } from '../../../../ops/creation.js';
import { readBytes } from '../../../../values/tensor-decode.js';
import type { Tensor } from '../../../../values/tensor.js';

/** An integer, or a string's bytes with a character for each, since they need not be UTF-8. */
export type Token = string | bigint;

export type TokenDType = 'string' | 'int64';

const isAscii = (text: string) => !/[\u0080-\uffff]/.test(text);

export function tokenOfBytes(bytes: Uint8Array): string {
  const CHUNK = 4096;
  let token = '';
  for (let at = 0; at < bytes.length; at += CHUNK) {
    token += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK));
  }
  return token;
}

export function bytesOfToken(token: string): Uint8Array {
  const bytes = new Uint8Array(token.length);
  for (let at = 0; at < token.length; at++) bytes[at] = token.charCodeAt(at);
  return bytes;
}

export function toToken(value: unknown, dtype: TokenDType): Token {
  if (dtype === 'int64') return toInt64(value, 'A token');
  if (value instanceof Uint8Array) return tokenOfBytes(value);
  if (typeof value !== 'string') {
    throw invalidArgument(`A token must be a string, but is ${describeValue(value)}`);
  }
  return isAscii(value) ? value : tokenOfBytes(new TextEncoder().encode(value));
}

/** Bytes that the encoding lacks become U+FFFD. */
export function textOfToken(token: string, encoding = 'utf-8'): string {
  if (isAscii(token)) return token;
  if (/^latin.?1$/i.test(encoding)) return token;
  try {
    return new TextDecoder(encoding, { ignoreBOM: true }).decode(bytesOfToken(token));
  } catch (cause) {
    throw invalidArgument(`The encoding ${describeValue(encoding)} is not supported`, { cause });
  }
}

/** As a user or a file's settings have it. */
export function plainToken(token: Token | null, encoding?: string) {
  if (typeof token === 'string') return textOfToken(token, encoding);
  return token === null ? null : fromInt64(token);
}

export const isUtf8 = (token: string) => toToken(textOfToken(token), 'string') === token;

export const describeToken = (token: Token) => describeValue(plainToken(token));

/** As `tensor` takes it. */
export const elementOf = (token: Token) =>
  typeof token === 'bigint' || isAscii(token) ? token : bytesOfToken(token);

export const tensorOfTokens = (tokens: readonly Token[], dtype: TokenDType) =>
  tensor(tokens.map(elementOf), { dtype, shape: [tokens.length] });

export function tokensOfTensor(x: Tensor): Token[] {
  if (x.dtype === 'string') return (readBytes(x) as Uint8Array[]).map(tokenOfBytes);
  return Array.from(x.data() as ArrayLike<number | bigint>, (each) => toInt64(each, 'A token'));
}
