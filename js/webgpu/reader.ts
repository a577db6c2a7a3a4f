// Reads results back. A read is also where a failure on the GPU comes to light.

import { OpError } from '../base/errors.js';
import { core } from '../wasm/module.js';
import type { PooledBuffer } from './buffer-pool.js';
import type { Ledger } from './provenance.js';
import type { Queue } from './queue.js';
import type { Runs } from './runs.js';

export function toOpError(cause: unknown): OpError {
  const { message, constructor } = cause as Error;
  if (constructor.name === 'GPUOutOfMemoryError') {
    return new OpError('RESOURCE_EXHAUSTED', `The GPU is out of memory: ${message}`, { cause });
  }
  return new OpError('UNAVAILABLE', `WebGPU failed: ${message}`, { cause });
}

export class Reader {
  /** Set once the device is lost. */
  loss: OpError | undefined;
  #unreported: { error: OpError; position: number } | undefined;
  // Reads are judged in the order in which they were made.
  #latest: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly queue: Queue,
    private readonly ledger: Ledger,
    private readonly runs: Runs,
  ) {}

  /** Whether a read might reject, whatever it read. */
  get hasDoubts(): boolean {
    return !this.loss && (this.ledger.hasUnverifiedChecks || this.#unreported !== undefined);
  }

  /** Has the first read from that position of the queue on reject, whatever it reads. */
  report(error: OpError, position: number): void {
    this.#unreported ??= { error, position };
  }

  async read(source: PooledBuffer | undefined, offset: number, size: number) {
    if (this.loss) throw this.loss;
    const { queue, ledger } = this;
    const { position } = queue;
    const judge = ledger.collect();
    // Taken now, so that a later failure has its own turn.
    const earlier = this.#takeUnreported(position);
    const reading = queue.read(source, offset, size, judge !== undefined);
    const judged = Promise.allSettled([reading, this.#latest]).then(([outcome]) => {
      const unreported = earlier ?? this.#takeUnreported(position);
      if (outcome.status === 'rejected') {
        const error = this.loss ?? toOpError(outcome.reason);
        // The record was not seen, so nothing that depends on a check is known to be good.
        if (judge) ledger.condemnUnverified(error);
        throw error;
      }
      try {
        judge?.(outcome.value.fault!);
      } catch (fault) {
        // It may have condemned prepared weights, which plans would otherwise use for ever.
        core()._tl_reset_gpu();
        throw fault;
      } finally {
        if (judge) this.runs.settle();
      }
      if (unreported) throw unreported;
      return outcome.value.bytes;
    });
    this.#latest = judged.then(
      () => undefined,
      () => undefined,
    );
    return judged;
  }

  #takeUnreported(position: number): OpError | undefined {
    const unreported = this.#unreported;
    if (!unreported || unreported.position > position) return undefined;
    this.#unreported = undefined;
    return unreported.error;
  }
}
