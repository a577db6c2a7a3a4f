// The page's end of a model. Each has a worker of its own, so that ending a run is ending the worker.

import type { Remote } from 'comlink';

import { WorkerLink } from '../shared/worker-link.js';
import type { Source } from './samples.js';
import type { Focus, Summary } from './shown-model.js';
import type { ExplorerApi } from './worker.js';

type Use<T> = (api: Remote<ExplorerApi>) => Promise<T>;

export class OpenModel {
  readonly #link = new WorkerLink<ExplorerApi>('explorer-worker.js');
  #focus: Focus = {};
  #opening: Promise<Summary> | undefined;
  #numRuns = 0;
  #numStops = 0;
  #isClosed = false;

  constructor(readonly source: Source) {}

  /** Loads the model, and loads it again after a stop. */
  open(): Promise<Summary> {
    if (this.#isClosed) return Promise.reject(new Error('Another model was chosen.'));
    if (this.#opening && this.#link.isRunning) return this.#opening;
    return (this.#opening = this.#link.call(async (api) => {
      await api.open(this.source);
      return api.show(this.#focus);
    }));
  }

  /** A question that a stop cuts short is asked again. */
  async call<T>(use: Use<T>): Promise<T> {
    const numStops = this.#numStops;
    try {
      await this.open();
      return await this.#link.call(use);
    } catch (error) {
      if (numStops === this.#numStops) throw error;
      return this.call(use);
    }
  }

  /** For what runs the model, and so may never end. A stop rejects it. */
  async run<T>(use: Use<T>): Promise<T> {
    this.#numRuns++;
    try {
      await this.open();
      return await this.#link.call(use);
    } finally {
      this.#numRuns--;
    }
  }

  /** Ends any run. Variables then have their values from the file again. */
  stop(): void {
    if (this.#numRuns === 0) return;
    this.#numStops++;
    this.#link.stop('The run was stopped.');
  }

  async show(focus: Focus): Promise<Summary> {
    this.stop();
    const summary = await this.call((api) => api.show(focus));
    this.#focus = focus;
    return summary;
  }

  close(): void {
    this.#isClosed = true;
    this.#link.stop('Another model was chosen.');
  }
}
