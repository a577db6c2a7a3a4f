// Gets one file from a server, through busy spells and dropped connections.

import { untilAborted } from '../base/abort.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { redactError } from '../base/redact.js';
import { BusyError, UnansweredError } from './absence.js';
import { fetchFile } from './fetch-file.js';
import type { OpenFile, Requests } from './folder.js';
import { MAX_WAIT_SECONDS, secondsAskedBy } from './retries.js';

const BUSY_STATUSES = [408, 429, 502, 503, 504];

/** Without the query, which may hold a token, even one that ended up in a file's name. */
export function describeUrl(url: URL): string {
  if (!/^https?:$/.test(url.protocol)) return `a ${url.protocol} URL`;
  return url.origin + url.pathname.replace(/%3F[^/]*%3D.*/, '');
}

/** Not awaited: cancelling a response that a cache has cloned waits for the clone's reader. */
function discard(body: { cancel?(): Promise<void> } | null | undefined): void {
  body?.cancel?.().catch(() => undefined);
}

function refusalOf(status: number, url: URL): OpError {
  const message = `The server answered ${status} for ${describeUrl(url)}`;
  if (status === 404 || status === 410) return new OpError('NOT_FOUND', message);
  if (status === 401 || status === 403) return new OpError('PERMISSION_DENIED', message);
  return new UnansweredError('UNAVAILABLE', message);
}

/** One request. The caller's `fetch` may not have passed the signal on. */
function send(url: URL, { signal, fetch }: Requests): Promise<Response> {
  const sent = fetchFile(url, signal, fetch);
  sent.then((late) => signal.aborted && discard(late.body)).catch(() => undefined);
  return untilAborted(sent, signal);
}

/** A response with the file. */
async function respond(url: URL, requests: Requests): Promise<Response> {
  const { signal, retries } = requests;
  for (;;) {
    await retries.wait(signal);
    let response;
    try {
      response = await send(url, requests);
    } catch (cause) {
      const { name, message } = cause as Error;
      const isDue = name !== 'AbortError' && /^http/.test(url.protocol) && retries.afterFailure();
      if (isDue && !retries.givesWay) continue;
      const text = `Cannot read ${describeUrl(url)}: ${message}`;
      throw new (name === 'AbortError' ? OpError : UnansweredError)('UNAVAILABLE', text, { cause });
    }
    if (typeof response?.headers?.get !== 'function') {
      throw invalidArgument(`fetch must give a Response, but gave ${describeValue(response)}`);
    }
    const { ok, status, headers, body } = response;
    if (ok && status !== 204) return response;
    discard(body);
    if (!BUSY_STATUSES.includes(status)) throw refusalOf(status, url);
    const seconds = secondsAskedBy(headers);
    if (retries.afterFailure(seconds)) continue;
    const { message } = refusalOf(status, url);
    if (seconds <= MAX_WAIT_SECONDS) throw new BusyError('UNAVAILABLE', message);
    throw new OpError(
      'UNAVAILABLE',
      `${message}, and asks for a wait of ${Math.ceil(seconds)} s; the limit is ${MAX_WAIT_SECONDS} s`,
    );
  }
}

/** Holds on to the response: Node empties the unread body of one that is garbage-collected. */
function bodyOf(response: Response, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const cancelUnread = () => discard(response.body);
  signal.addEventListener('abort', cancelUnread);
  return (async function* () {
    signal.removeEventListener('abort', cancelUnread);
    // Some libraries' responses have no web stream.
    const reader = response.body?.getReader?.();
    if (!reader) return yield new Uint8Array(await untilAborted(response.arrayBuffer(), signal));
    try {
      for (let read; !(read = await untilAborted(reader.read(), signal)).done;) yield read.value;
    } finally {
      discard(reader);
    }
  })();
}

// Looking at every byte of a large file would slow down each download for the sake of a rare one.
const FULLY_HASHED_BYTES = 1 << 16;
const HASH_STRIDE = 61;

/** Tells the start of a file from that of another, however it is cut into pieces. */
class Fingerprint {
  length = 0;
  hash = 0;
  #next = 0;

  add(chunk: Uint8Array): void {
    const start = this.length;
    const end = (this.length += chunk.length);
    let [hash, next] = [this.hash, this.#next];
    for (; next < end; next += next < FULLY_HASHED_BYTES ? 1 : HASH_STRIDE)
      hash = Math.imul(hash ^ chunk[next - start], 0x01000193) + 1;
    [this.hash, this.#next] = [hash, next];
  }
}

/** What follows the bytes that were `given` already. Says whether the body started with those. */
async function* remainderOf(body: AsyncGenerator<Uint8Array>, given: Fingerprint) {
  const { length, hash } = given;
  const again = new Fingerprint();
  const isSame = () => again.length === length && again.hash === hash;
  for await (const chunk of body) {
    const repeated = chunk.subarray(0, length - again.length);
    again.add(repeated);
    if (repeated.length === chunk.length) continue;
    if (!isSame()) break;
    const fresh = chunk.subarray(repeated.length);
    given.add(fresh);
    yield fresh;
  }
  return isSame();
}

/**
 * Each byte once. After a break the whole file is asked for again, which any server, cache and CORS
 * policy allows.
 */
async function* resuming(body: AsyncGenerator<Uint8Array>, url: URL, requests: Requests) {
  const given = new Fingerprint();
  const failure = (what: string, options?: ErrorOptions) =>
    new OpError('UNAVAILABLE', `The download of ${describeUrl(url)} broke off${what}`, options);
  for (;;) {
    try {
      if (yield* remainderOf(body, given)) return;
      break;
    } catch (error) {
      const cause = redactError(error, url.href);
      if (!requests.retries.afterFailure()) throw failure(`: ${cause.message}`, { cause });
    }
    const response = await respond(url, requests).catch((cause: Error) => {
      // The file exists, so this must not look like its absence.
      throw failure(`. ${cause.message}`, { cause });
    });
    body = bodyOf(response, requests.signal);
  }
  throw failure(', and the server has sent another file since');
}

export async function download(url: URL, requests: Requests): Promise<OpenFile> {
  const response = await respond(url, requests);
  requests.retries.isGuess = false;
  const { headers } = response;
  // The length of a compressed response is not that of the file.
  const length = headers.has('content-encoding') ? null : headers.get('content-length');
  return {
    size: Number(length) || undefined,
    isServedAsPage: /html/i.test(headers.get('content-type') ?? ''),
    chunks: resuming(bodyOf(response, requests.signal), url, requests),
  };
}
