// The page's end of a worker. Tensorloom runs only in workers, so the page never stalls.

import { wrap, type Remote } from 'comlink';

interface Connection<Api> {
  worker: Worker;
  api: Remote<Api>;
  /** Rejects the calls that await an answer. */
  waiting: Set<(reason: Error) => void>;
}

export class WorkerLink<Api> {
  #connection: Connection<Api> | undefined;

  constructor(readonly script: string) {}

  get isRunning(): boolean {
    return !!this.#connection;
  }

  /** Starts the worker if it is not running. */
  call<T>(use: (api: Remote<Api>) => Promise<T>): Promise<T> {
    const { api, waiting } = (this.#connection ??= this.#connect());
    return new Promise((resolve, reject) => {
      waiting.add(reject);
      use(api)
        .then(resolve, reject)
        .finally(() => waiting.delete(reject));
    });
  }

  /** Ends the worker, whatever it is doing, and fails the calls in progress with `reason`. */
  stop(reason: string): void {
    this.#connection?.worker.terminate();
    this.#connection?.waiting.forEach((reject) => reject(new Error(reason)));
    this.#connection = undefined;
  }

  #connect(): Connection<Api> {
    const worker = new Worker(new URL(this.script, import.meta.url), { type: 'module' });
    worker.onerror = ({ message }) => this.stop(message || `Cannot load ${this.script}`);
    return { worker, api: wrap<Api>(worker), waiting: new Set() };
  }
}
