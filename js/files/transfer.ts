// Reads the files of one load, with progress and cancellation, and names what goes wrong.

import { untilAborted } from '../base/abort.js';
import {
  describeValue,
  hasCode,
  invalidArgument,
  OpError,
  type ErrorCode,
} from '../base/errors.js';
import { mayBeMissing } from './absence.js';
import type { Fetch } from './fetch-file.js';
import { fileError } from './file-errors.js';
import { collect, type Folder, type OpenFile, type Place } from './folder.js';
import { MAX_RETRIES, Retries } from './retries.js';
import { refuseStandIn, refuseWholePage, TELLING_BYTES } from './stand-in.js';

/** How far a load has got. */
export interface LoadProgress {
  /** Bytes read so far, of all files. */
  loaded: number;
  /** Bytes known to be needed. It grows when one file names others. */
  total: number;
  /** The file being read. */
  file: string;
}

/** Options for whatever reads files. */
export interface TransferOptions {
  /** Called as bytes arrive. */
  onProgress?: (progress: LoadProgress) => void;
  /** Aborting it rejects the load with `CANCELLED`. */
  signal?: AbortSignal;
  /**
   * Makes every request for the files, in place of the global `fetch`: to add headers, sign URLs or
   * answer from a cache. It is not asked for the package's own `.wasm`.
   */
  fetch?: Fetch;
}

export const TRANSFER_OPTIONS = ['onProgress', 'signal', 'fetch'] as const;

// How many shards are asked for ahead of the one being read.
const LOOKAHEAD = 4;

// Of a file that is held whole. It is also the limit of a protocol buffer.
const MAX_WHOLE_BYTES = 2 ** 31 - 1;

function requireWithinLimit(size: number, limit: number, folder: Folder, name: string): void {
  if (size <= limit) return;
  throw new OpError(
    'RESOURCE_EXHAUSTED',
    `${folder.describe(name)} is above the limit of ${limit} bytes for one file`,
  );
}

export class Transfer {
  readonly #options: TransferOptions;
  readonly #requests = new AbortController();
  readonly #abort = () => this.#requests.abort();
  readonly #standInCode: ErrorCode;
  // Why files that were looked for may exist after all.
  readonly #doubts = new Set<OpError>();
  // Whether a file has used up its retries, and none has come since.
  #isServerDown = false;
  #loaded = 0;
  #total = 0;

  /** `standInCode` is for a page that a server sends in a file's place. */
  constructor(options: TransferOptions = {}, standInCode: ErrorCode = 'UNAVAILABLE') {
    for (const key of ['onProgress', 'fetch'] as const) {
      if (options[key] === undefined || typeof options[key] === 'function') continue;
      throw invalidArgument(`${key} must be a function`);
    }
    if (options.signal != null && typeof options.signal.addEventListener !== 'function') {
      throw invalidArgument(
        `signal must be an AbortSignal, but is ${describeValue(options.signal)}`,
      );
    }
    this.#options = options;
    this.#standInCode = standInCode;
    this.throwIfCancelled();
    options.signal?.addEventListener('abort', this.#abort);
  }

  /** Ends the requests that are still open. */
  [Symbol.dispose](): void {
    this.#options.signal?.removeEventListener('abort', this.#abort);
    this.#abort();
  }

  throwIfCancelled(): void {
    const { signal } = this.#options;
    if (!signal?.aborted) return;
    throw new OpError('CANCELLED', 'The load was cancelled', { cause: signal.reason });
  }

  /** Waits for work that others may share, unless the caller cancels first. */
  until<T>(work: Promise<T>): Promise<T> {
    return untilAborted(work, this.#requests.signal).finally(() => this.throwIfCancelled());
  }

  /** Waits for `work`, and calls `stop` if the caller cancels meanwhile. */
  async during(work: Promise<void>, stop: () => void): Promise<void> {
    const { signal } = this.#requests;
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    try {
      await work;
    } finally {
      signal.removeEventListener('abort', stop);
      this.throwIfCancelled();
    }
  }

  /** A whole file. It may be the caller's own array. */
  async read(folder: Folder, name: string, retries = this.#newRetries()): Promise<Uint8Array> {
    try {
      const bytes = await this.#readWhole(folder, name, retries);
      this.#isServerDown = false;
      return bytes;
    } catch (error) {
      this.#isServerDown ||= retries.areSpent;
      if (!retries.isDue && hasCode(error, 'PERMISSION_DENIED', 'UNAVAILABLE'))
        this.#doubts.add(error);
      throw error;
    }
  }

  /**
   * The first of these files that exists. `what` is what they would be, as in `'model'`. The error
   * is `NOT_FOUND` only if no file of this transfer was refused or out of reach.
   */
  async readFirst(
    files: readonly Required<Place>[],
    what: string,
  ): Promise<Required<Place> & { bytes: Uint8Array }> {
    const failures: OpError[] = [];
    // It grows: a file that got no answer is tried again after the others.
    const turns = files.map((file) => ({ ...file, retries: undefined as Retries | undefined }));
    for (const { folder, name, retries = this.#newRetries() } of turns) {
      retries.isGuess = true;
      try {
        return { folder, name, bytes: await this.read(folder, name, retries) };
      } catch (error) {
        if (!mayBeMissing(error, folder)) throw error;
        if (retries.isDue) turns.push({ folder, name, retries });
        else failures.push(error);
      }
    }
    const all = [...new Set([...this.#doubts, ...failures])];
    if (all.length === 1) throw all[0];
    const reasons = all.map(({ message }) => `\n  ${message}`).join('');
    const Failure = all[0].constructor as typeof OpError;
    throw new Failure(all[0].code, `Found no ${what}:${reasons}`);
  }

  /** Adds to the total the bytes that `stream` will read. */
  expect(size: number): void {
    this.#total += size;
  }

  /** The pieces of several files in turn, each with the index of its file. */
  async *stream(folder: Folder, names: readonly string[]): AsyncGenerator<[Uint8Array, number]> {
    const opening: Promise<OpenFile>[] = [];
    for (let index = 0; index < names.length; index++) {
      for (const name of names.slice(opening.length, index + 1 + LOOKAHEAD)) {
        opening.push(this.#open(folder, name, new Retries(MAX_RETRIES)));
        // A failure counts when its file's turn comes.
        opening.at(-1)!.catch(() => undefined);
      }
      const file = await opening[index];
      for await (const chunk of this.#watch(folder, names[index], file)) yield [chunk, index];
    }
  }

  /** Where one name has failed to the last, the others of a search get little patience. */
  #newRetries(): Retries {
    return new Retries(this.#isServerDown ? 1 : MAX_RETRIES);
  }

  async #readWhole(folder: Folder, name: string, retries: Retries): Promise<Uint8Array> {
    const file = await this.#open(folder, name, retries);
    const { size = 0, chunks } = file;
    requireWithinLimit(size, MAX_WHOLE_BYTES, folder, name);
    const watched = this.#watch(folder, name, file, MAX_WHOLE_BYTES, this.#loaded + size);
    let whole: Uint8Array = new Uint8Array();
    if (Array.isArray(chunks)) for await (whole of watched);
    else {
      whole = await collect(watched, size).catch((error: unknown) => {
        throw error instanceof RangeError ? this.#failure(folder, name, error) : error;
      });
    }
    refuseWholePage(whole, { ...file, folder, name }, this.#standInCode);
    return whole;
  }

  async #open(folder: Folder, name: string, retries: Retries): Promise<OpenFile> {
    this.throwIfCancelled();
    const requests = { signal: this.#requests.signal, fetch: this.#options.fetch, retries };
    return folder.open(name, requests).catch((error: unknown) => {
      throw this.#failure(folder, name, error);
    });
  }

  /** `total` counts once the file proves to be no stand-in. */
  async *#watch(folder: Folder, name: string, file: OpenFile, limit = Infinity, total = 0) {
    let size = 0;
    let start: Uint8Array = new Uint8Array();
    for await (const chunk of this.#explained(folder, name, file.chunks)) {
      if (size < TELLING_BYTES) {
        start = await collect([start, chunk.subarray(0, TELLING_BYTES)]);
        refuseStandIn(start, { ...file, folder, name }, this.#standInCode);
      }
      requireWithinLimit((size += chunk.length), limit, folder, name);
      this.#loaded += chunk.length;
      this.#total = Math.max(this.#total, this.#loaded, total);
      this.#options.onProgress?.({ loaded: this.#loaded, total: this.#total, file: name });
      this.throwIfCancelled();
      yield chunk;
    }
  }

  async *#explained(folder: Folder, name: string, chunks: OpenFile['chunks']) {
    try {
      yield* chunks;
    } catch (error) {
      throw this.#failure(folder, name, error);
    }
  }

  #failure(folder: Folder, name: string, error: unknown): OpError {
    this.throwIfCancelled();
    return fileError(`read ${folder.describe(name)}`, error);
  }
}
