// Asks a server for a file, and keeps the URL's secrets out of whatever goes wrong.

import { base64Encode } from '@bufbuild/protobuf/wire';

import { redactError } from '../base/redact.js';

/** What makes a request: the global `fetch`, or a function that stands in for it. */
export type Fetch = (
  url: string,
  init: { signal?: AbortSignal; headers: Record<string, string> },
) => Promise<Response> | Response;

function percentDecode(text: string): Uint8Array {
  // A parsed URL's user name and password are ASCII.
  const toByte = (_: string, hex: string) => String.fromCharCode(parseInt(hex, 16));
  return Uint8Array.from(text.replace(/%([\da-f]{2})/gi, toByte), (byte) => byte.charCodeAt(0));
}

/** `fetch` refuses a URL with a user name or a password, so they go as Basic authentication. */
export async function fetchFile(
  url: URL,
  signal?: AbortSignal,
  send: Fetch = fetch,
): Promise<Response> {
  try {
    const { username, password } = url;
    if (!username && !password) return await send(url.href, { signal, headers: {} });
    const bare = Object.assign(new URL(url), { username: '', password: '' });
    const authorization = `Basic ${base64Encode(percentDecode(`${username}:${password}`))}`;
    return await send(bare.href, { signal, headers: { authorization } });
  } catch (error) {
    throw redactError(error, url.href);
  }
}
