// Files on a server.

import { OpError, type ErrorCode } from '../base/errors.js';
import { redactError } from '../base/redact.js';
import { fetchFile } from './fetch-file.js';
import { chunksOf, type Folder, type OpenFile, type Place } from './folder.js';

const FILE_EXTENSION = /\.(pb|pbtxt|txtpb|json|index|meta|h5|hdf5|keras|tflite|onnx|zip|gz|tgz)$/i;

function codeOfStatus(status: number): ErrorCode {
  if (status === 404 || status === 410) return 'NOT_FOUND';
  return status === 401 || status === 403 ? 'PERMISSION_DENIED' : 'UNAVAILABLE';
}

/** Without the query, which may hold a token, even one that a manifest put in a file's name. */
function describeUrl(url: URL): string {
  if (!/^https?:$/.test(url.protocol)) return `a ${url.protocol} URL`;
  return url.origin + url.pathname.replace(/%3F[^/]*%3D.*/, '');
}

function decodeName(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** Holds on to the response: Node empties the unread body of one that is garbage-collected. */
async function* bodyOf(response: Response, url: URL): AsyncGenerator<Uint8Array> {
  try {
    if (response.body) yield* chunksOf(response.body);
  } catch (error) {
    throw redactError(error, url.href);
  }
}

/** The folder that a URL lies in. Every file is asked for with that URL's query. */
class UrlFolder implements Folder {
  readonly isRemote = true;
  readonly #url: URL;
  /** The last part of the URL. */
  readonly ownName: string;

  constructor(url: URL) {
    this.#url = url;
    this.ownName = url.pathname.startsWith('/')
      ? decodeName(url.pathname.replace(/.*\//, ''))
      : 'file';
  }

  describe(name: string): string {
    return describeUrl(this.#urlOf(name));
  }

  async open(name: string, signal?: AbortSignal): Promise<OpenFile> {
    const url = this.#urlOf(name);
    if (url === this.#url && name !== this.ownName) {
      throw new OpError('NOT_FOUND', `There is no file '${name}' beside ${describeUrl(url)}`);
    }
    const response = await fetchFile(url, signal);
    const { ok, status, headers, body } = response;
    if (!ok) {
      await body?.cancel();
      throw new OpError(
        codeOfStatus(status),
        `The server answered ${status} for ${describeUrl(url)}`,
      );
    }
    // The length of a compressed response is not that of the file.
    const length = headers.has('content-encoding') ? null : headers.get('content-length');
    return { size: Number(length) || undefined, chunks: bodyOf(response, url) };
  }

  async list(): Promise<string[]> {
    return [];
  }

  #urlOf(name: string): URL {
    // A blob: or data: URL has no neighbours.
    if (name === this.ownName || !this.#url.pathname.startsWith('/')) return this.#url;
    const path = name.split('/').map(encodeURIComponent).join('/');
    return new URL(`./${path}${this.#url.search}`, this.#url);
  }
}

/** What a URL may stand for, the likeliest first: a server does not say which are folders. */
export function placesAtUrl(url: URL): Place[] {
  const parent = new UrlFolder(url);
  if (parent.ownName === '') return [{ folder: parent }];
  const file = { folder: parent, name: parent.ownName };
  if (FILE_EXTENSION.test(file.name) || !url.pathname.startsWith('/')) return [file];
  const inside = new URL(url);
  inside.pathname += '/';
  return [{ folder: new UrlFolder(inside) }, file];
}
