// Where batches come from: examples in memory, or a user's iterable.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { range } from '../../ops/fill.js';
import { shuffle } from '../../ops/random.js';
import { isPlainObject } from '../../trace/nest.js';
import { eagerly } from '../../values/lifetime.js';
import { type Data, type Examples } from './examples.js';

/** Inputs, targets and perhaps weights, as `[x, y, sampleWeight]` or by name. Tensors in it stay yours to dispose. */
export type Batch =
  // Not a tuple, which TypeScript would not infer for what a generator yields.
  | readonly (Data | null | undefined)[]
  | { x: Data; y?: Data; sampleWeight?: Data }
  | { xs: Data; ys?: Data };

/** Batches, or a function that gives them anew for each epoch, such as a generator function. */
export type BatchSource =
  | Iterable<Batch>
  | AsyncIterable<Batch>
  | (() =>
      Iterable<Batch> | AsyncIterable<Batch> | Promise<Iterable<Batch> | AsyncIterable<Batch>>);

/** A typed array holds examples, and so does any other but one of `{ x, y }`. */
export function isBatchSource(value: unknown): value is BatchSource {
  if (Array.isArray(value)) return value.length > 0 && value.every(isNamedBatch);
  return typeof value === 'function' || (isIterable(value) && !ArrayBuffer.isView(value));
}

const isNamedBatch = (item: unknown) =>
  isPlainObject(item) && (('x' in item && 'y' in item) || 'xs' in item);

const isIterable = (value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> =>
  typeof value === 'object' &&
  value !== null &&
  (Symbol.asyncIterator in value || Symbol.iterator in value);

export function partsOf(
  batch: unknown,
  what: string,
): [x: unknown, y: unknown, sampleWeight: unknown] {
  if (Array.isArray(batch) && batch.length >= 1 && batch.length <= 3)
    return [batch[0], batch[1], batch[2]];
  if (isPlainObject(batch)) {
    const { xs, ys, x = xs, y = ys, sampleWeight, ...others } = batch;
    if (x !== undefined && Object.keys(others).length === 0) return [x, y, sampleWeight];
  }
  const given = isPlainObject(batch)
    ? `{ ${Object.keys(batch).join(', ')} }`
    : describeValue(batch);
  throw invalidArgument(
    `${what} must be [x, y], [x, y, sampleWeight] or { x, y, sampleWeight }, but is ${given}`,
  );
}

/** One pass over the data. Each batch is the caller's to dispose. */
interface Pass {
  next(): Examples | undefined | Promise<Examples | undefined>;
  close?(): void;
}

export interface Feed {
  /** Of a pass, if it is known. */
  readonly numBatches?: number;
  /** Whether a second pass would have nothing. */
  readonly isOneShot?: boolean;
  start(): Pass | Promise<Pass>;
}

export function feedOfExamples(examples: Examples, batchSize: number, isShuffled: boolean): Feed {
  const { count } = examples;
  function start(): Pass {
    const order = isShuffled
      ? eagerly(() => shuffle(range(count)).data() as Int32Array)
      : undefined;
    let end = 0;
    const next = () => {
      if (end === count) return undefined;
      const first = end;
      end = Math.min(first + batchSize, count);
      return order ? examples.pick(order.subarray(first, end)) : examples.slice(first, end);
    };
    return { next };
  }
  return { numBatches: Math.ceil(count / batchSize), start };
}

/** So that a source that never answers cannot hold up an abort. */
function unlessAborted<T>(
  pending: T | Promise<T>,
  signal: AbortSignal | undefined,
): T | Promise<T> {
  if (!signal || !(pending instanceof Promise)) return pending;
  return new Promise<T>((resolve, reject) => {
    const abort = () =>
      reject(new OpError('CANCELLED', 'The run was aborted', { cause: signal.reason }));
    signal.addEventListener('abort', abort);
    if (signal.aborted) abort();
    pending.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export function feedOfSource(
  source: BatchSource,
  read: (...parts: ReturnType<typeof partsOf>) => Promise<Examples>,
  signal: AbortSignal | undefined,
): Feed {
  const isOneShot = typeof source !== 'function' && ('next' in source || 'getReader' in source);
  async function start(): Promise<Pass> {
    const given: unknown =
      typeof source === 'function' ? await unlessAborted(source(), signal) : source;
    if (!isIterable(given)) {
      throw invalidArgument(
        `A function of batches must return an iterable, but gave ${describeValue(given)}`,
      );
    }
    const iterator =
      Symbol.asyncIterator in given ? given[Symbol.asyncIterator]() : given[Symbol.iterator]();
    return {
      async next() {
        const { done, value } = await unlessAborted<IteratorResult<unknown>>(
          iterator.next(),
          signal,
        );
        return done ? undefined : read(...partsOf(value, 'A batch'));
      },
      // An iterator that the caller holds stays open, for a later call to go on with.
      close: () => void (isOneShot || Promise.resolve(iterator.return?.()).catch(() => {})),
    };
  }
  return { isOneShot, start };
}

/** Cuts a feed into epochs. With `numSteps`, each goes on where the one before stopped. */
export class Epochs {
  #pass: Pass | undefined;
  #numStarted = 0;

  constructor(
    private readonly feed: Feed,
    private readonly numSteps: number | undefined,
    private readonly what: string,
  ) {}

  get numBatches(): number | undefined {
    const { numSteps, feed } = this;
    return numSteps === undefined
      ? feed.numBatches
      : Math.min(numSteps, feed.numBatches ?? Infinity);
  }

  /** Throws if the feed is known not to last for `count` epochs. */
  requireEnoughFor(count: number): void {
    if (count <= 1 || !this.feed.isOneShot || this.numSteps !== undefined) return;
    throw invalidArgument(
      `${this.what} is an iterator, which can be read only once, but there are ${count} epochs. ` +
        'Give a function that makes one, such as the generator function itself, or a number of steps',
    );
  }

  /** The batch for the step `index` of an epoch, or nothing at that epoch's end. */
  async next(index: number): Promise<Examples | undefined> {
    if (index === this.numSteps) return undefined;
    let batch = await this.#pass?.next();
    if (batch) return batch;
    this.#pass = undefined;
    if (index > 0) return undefined;
    this.#pass = await this.feed.start();
    batch = await this.#pass.next();
    if (batch) return (this.#numStarted++, batch);
    const why =
      this.#numStarted > 0
        ? 'has run out of batches, and gives none when it is started again'
        : 'has no batches';
    throw new OpError('OUT_OF_RANGE', `${this.what} ${why}`);
  }

  /** The next epoch starts from the beginning, if the feed can. */
  rewind(): void {
    if (this.feed.isOneShot) return;
    this.#pass?.close?.();
    this.#pass = undefined;
  }
}
