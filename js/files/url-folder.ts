// Files on a server.

import { OpError } from '../base/errors.js';
import { describeUrl, download } from './download.js';
import type { Folder, OpenFile, Place, Requests } from './folder.js';

const FILE_EXTENSION =
  /\.(pb|pbtxt|txtpb|json|index|meta|h5|hdf5|keras|tflite|onnx|zip|gz|tgz|tar)$/i;

export function decodeName(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** The folder that a URL lies in. Every file is asked for with that URL's query. */
export class UrlFolder implements Folder {
  readonly isRemote = true;
  readonly url: URL;
  /** The last part of the URL. */
  readonly ownName: string;

  constructor(url: URL) {
    this.url = url;
    this.ownName = url.pathname.startsWith('/')
      ? decodeName(url.pathname.replace(/.*\//, ''))
      : 'file';
  }

  describe(name: string): string {
    return describeUrl(this.#urlOf(name));
  }

  async open(name: string, requests?: Requests): Promise<OpenFile> {
    const url = this.#urlOf(name);
    if (url === this.url && name !== this.ownName) {
      throw new OpError('NOT_FOUND', `There is no file '${name}' beside ${describeUrl(url)}`);
    }
    return download(url, requests!);
  }

  async list(): Promise<string[]> {
    return [];
  }

  #urlOf(name: string): URL {
    // A blob: or data: URL has no neighbours.
    if (name === this.ownName || !this.url.pathname.startsWith('/')) return this.url;
    const path = name.split('/').map(encodeURIComponent).join('/');
    return new URL(`./${path}${this.url.search}`, this.url);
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
