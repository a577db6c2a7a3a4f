// A folder whose files go by the paths of a TensorFlow.js manifest. On a server a path is a relative
// URL, and elsewhere a file's name. Models are copied between the two, so the other reading comes
// second.

import { isMissing } from './absence.js';
import { describeUrl, download } from './download.js';
import {
  confinedName,
  nameInside,
  noSuchFile,
  withoutQuery,
  type Folder,
  type OpenFile,
  type Requests,
} from './folder.js';
import { decodeName, UrlFolder } from './url-folder.js';

/** One thing that a path may mean. */
interface Reading {
  readonly where: string;
  open(requests?: Requests): Promise<OpenFile>;
}

/** The path's own parameters, and then those of the model's URL that it does not set. */
function joinQueries(own: string, inherited: string): string {
  const keyOf = (pair: string) => pair.split('=')[0];
  const [first, second] = [own, inherited].map((query) => query.split('&').filter(Boolean));
  const keys = first.map(keyOf);
  return [...first, ...second.filter((pair) => !keys.includes(keyOf(pair)))].join('&');
}

function asName(folder: Folder, name: string): Reading {
  return {
    where: folder.describe(withoutQuery(name)),
    open: (requests) => folder.open(name, requests),
  };
}

function asUrl({ url: base }: UrlFolder, path: string, query: string): Reading {
  const url = new URL(`./${path}`, base);
  url.search = joinQueries(query, base.search.slice(1));
  return { where: describeUrl(url), open: (requests) => download(url, requests!) };
}

/** None leads out of the folder, even on a server that decodes `%2F`. */
function readingsOf(folder: Folder, given: string): Reading[] {
  // As a URL's parser does, less a `%` that starts no escape, which servers refuse.
  const reference = given.replace(/[\t\n\r]|[\0- ]+$/g, '').replace(/%(?![\da-f]{2})/gi, '%25');
  const [, path, query = ''] = /^([^?#]*)(?:\?([^#]*))?/.exec(reference)!;
  const decoded = nameInside(decodeName(path.replace(/%2e/gi, '.').replace(/%2f/gi, '/')));
  if (!decoded) return [asName(folder, confinedName(given))];
  const literal = nameInside(given);
  if (!(folder instanceof UrlFolder && folder.url.pathname.startsWith('/'))) {
    return [...new Set([literal ?? decoded, decoded])].map((name) => asName(folder, name));
  }
  // A token has no place in the path of a request.
  const mayBeName = literal && literal !== decoded && withoutQuery(given) === given;
  return [asUrl(folder, path, query), ...(mayBeName ? [asName(folder, literal)] : [])];
}

export class ManifestFolder implements Folder {
  readonly isRemote: boolean | undefined;
  readonly #folder: Folder;
  readonly #readings: ReadonlyMap<string, Reading[]>;

  /** Throws if one of the paths is not inside the folder. */
  constructor(folder: Folder, paths: readonly string[]) {
    this.isRemote = folder.isRemote;
    this.#folder = folder;
    this.#readings = new Map(paths.map((path) => [path, readingsOf(folder, path)]));
  }

  describe(path: string): string {
    return this.#readings.get(path)?.[0].where ?? this.#folder.describe(path);
  }

  async open(path: string, requests?: Requests): Promise<OpenFile> {
    const [first, second] = this.#readings.get(path)!;
    try {
      const file = await first.open(requests);
      // That is how a single-page app says that it lacks a file.
      if (!second || !file.isServedAsPage) return file;
      return await second.open(requests).then(
        (other) => (other.isServedAsPage ? file : other),
        () => file,
      );
    } catch (error) {
      if (!isMissing(error, this)) throw error;
      // A local folder's message would show the query.
      const failure = this.isRemote ? error : noSuchFile(first.where);
      if (!second) throw failure;
      return second.open(requests).catch((other: unknown) => {
        throw isMissing(other, this) ? failure : other;
      });
    }
  }

  async list(): Promise<string[]> {
    return [];
  }
}
