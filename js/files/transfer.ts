// Reads the files of one load, with progress and cancellation, and names what goes wrong.

import { hasCode, invalidArgument, OpError, type ErrorCode } from '../base/errors.js';
import { collect, type Folder, type OpenFile, type Place } from './folder.js';
import { refuseStandIn, StandInError } from './stand-in.js';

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
}

// How many shards are asked for ahead of the one being read.
const LOOKAHEAD = 4;

// Of a file that is held whole. It is also the limit of a protocol buffer.
const MAX_WHOLE_BYTES = 2 ** 31 - 1;

const SYSTEM_CODES: Record<string, ErrorCode> = {
  EACCES: 'PERMISSION_DENIED',
  EPERM: 'PERMISSION_DENIED',
  EROFS: 'PERMISSION_DENIED',
  NotAllowedError: 'PERMISSION_DENIED',
  ENOSPC: 'RESOURCE_EXHAUSTED',
  QuotaExceededError: 'RESOURCE_EXHAUSTED',
  RangeError: 'RESOURCE_EXHAUSTED',
  EEXIST: 'FAILED_PRECONDITION',
  EISDIR: 'FAILED_PRECONDITION',
  ENOTDIR: 'FAILED_PRECONDITION',
};

/** An `OpError` for a failure of the disk or the network. `action` is such as `'read x.pb'`. */
export function fileError(action: string, cause: unknown): OpError {
  if (cause instanceof OpError) return cause;
  const { code = '', name, message } = cause as Error & { code?: string };
  const status = SYSTEM_CODES[code] ?? SYSTEM_CODES[name] ?? 'UNAVAILABLE';
  return new OpError(status, `Cannot ${action}: ${message}`, { cause });
}

/** Calls `parse`, and starts the message of any `OpError` with the file that it is about. */
export function inFile<T>(where: string, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    if (!(cause instanceof OpError)) throw cause;
    throw new OpError(cause.code, `${where}: ${cause.message}`, { cause });
  }
}

/**
 * Whether a search may go on to other names. Servers that hide what they hold answer 403 for a file
 * that they lack, and others send a page. Only `NOT_FOUND` shows that the file does not exist.
 */
export function isMissing(error: unknown, folder: Folder): error is OpError {
  if (hasCode(error, 'NOT_FOUND')) return true;
  return (
    !!folder.isRemote && (error instanceof StandInError || hasCode(error, 'PERMISSION_DENIED'))
  );
}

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
  #loaded = 0;
  #total = 0;

  /** `standInCode` is for a page that a server sends in a file's place. */
  constructor(options: TransferOptions = {}, standInCode: ErrorCode = 'UNAVAILABLE') {
    if (options.onProgress !== undefined && typeof options.onProgress !== 'function') {
      throw invalidArgument('onProgress must be a function');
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
  async read(folder: Folder, name: string): Promise<Uint8Array> {
    try {
      return await this.#readWhole(folder, name);
    } catch (error) {
      if (hasCode(error, 'PERMISSION_DENIED', 'UNAVAILABLE')) this.#doubts.add(error);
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
    for (const { folder, name } of files) {
      try {
        return { folder, name, bytes: await this.read(folder, name) };
      } catch (error) {
        // A browser cannot tell a missing file from a failure if the answer lacks CORS headers.
        const mayBeMissing = isMissing(error, folder) || hasCode(error, 'UNAVAILABLE');
        if (!mayBeMissing) throw error;
        failures.push(error as OpError);
      }
    }
    const all = [...new Set([...this.#doubts, ...failures])];
    if (all.length === 1) throw all[0];
    const reasons = all.map(({ message }) => `\n  ${message}`).join('');
    const Failure = all[0] instanceof StandInError ? StandInError : OpError;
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
        opening.push(this.#open(folder, name));
        // A failure counts when its file's turn comes.
        opening.at(-1)!.catch(() => undefined);
      }
      const { chunks } = await opening[index];
      for await (const chunk of this.#watch(folder, names[index], chunks)) yield [chunk, index];
    }
  }

  async #readWhole(folder: Folder, name: string): Promise<Uint8Array> {
    const { size, chunks } = await this.#open(folder, name);
    const counted = this.#loaded + (size ?? 0);
    this.#total = Math.max(this.#total, counted);
    requireWithinLimit(size ?? 0, MAX_WHOLE_BYTES, folder, name);
    const watched = this.#watch(folder, name, chunks, MAX_WHOLE_BYTES);
    if (!Array.isArray(chunks)) {
      return collect(watched, size).catch((error: unknown) => {
        throw error instanceof RangeError ? this.#failure(folder, name, error) : error;
      });
    }
    let whole: Uint8Array = new Uint8Array();
    for await (whole of watched);
    return whole;
  }

  async #open(folder: Folder, name: string): Promise<OpenFile> {
    this.throwIfCancelled();
    return folder.open(name, this.#requests.signal).catch((error: unknown) => {
      throw this.#failure(folder, name, error);
    });
  }

  async *#watch(folder: Folder, name: string, chunks: OpenFile['chunks'], limit = Infinity) {
    let size = 0;
    for await (const chunk of this.#explained(folder, name, chunks)) {
      if (size === 0) refuseStandIn(chunk, folder, name, this.#standInCode);
      requireWithinLimit((size += chunk.length), limit, folder, name);
      this.#loaded += chunk.length;
      this.#total = Math.max(this.#total, this.#loaded);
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
