// Follows one value of the logs from epoch to epoch.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { requireSettings, requireChoice } from '../../base/settings.js';
import type { KerasModel } from '../model/keras-model.js';
import type { Logs } from './tally.js';

/** What a callback watches. */
export interface MonitorOptions {
  /** A key of the logs. By default, `'val_loss'`. */
  monitor?: string;
  /** Whether less is better, or more. By default, the loss or metric says. */
  mode?: 'auto' | 'min' | 'max';
  /** The least change that counts as better. */
  minDelta?: number;
  /** Whether it prints what it does. */
  verbose?: number | boolean;
}

export const MONITOR_KEYS = ['monitor', 'mode', 'minDelta', 'verbose'] as const;

export class Monitor {
  #best: number | undefined;
  #latest = NaN;
  #sign = 1;

  constructor(private readonly options: MonitorOptions) {
    const { monitor = '' } = options;
    if (typeof monitor !== 'string') {
      throw invalidArgument(`monitor must be a key of the logs, but is ${describeValue(monitor)}`);
    }
    requireChoice('mode', options.mode ?? 'auto', ['auto', 'min', 'max']);
    requireSettings('a finite number', { minDelta: options.minDelta ?? 0 });
  }

  reset(): void {
    this.#best = undefined;
  }

  /** Whether the epoch is the best so far, or `undefined` if it was not validated. */
  isBest(logs: Logs, model: KerasModel): boolean | undefined {
    const { monitor = 'val_loss', mode = 'auto' } = this.options;
    const own = monitor.replace(/^val_/, '');
    const value = logs[monitor];
    if (value === undefined && own in logs && model.trainer.validates) return undefined;
    if (typeof value !== 'number') {
      const keys = Object.keys(logs)
        .filter((key) => typeof logs[key] === 'number')
        .join(', ');
      throw new OpError(
        'NOT_FOUND',
        `A callback monitors ${describeValue(monitor)}, but the logs have ${keys}`,
      );
    }
    const goal = mode === 'auto' ? model.trainer.goalOf(own) : mode;
    if (!goal) throw invalidArgument(`To monitor '${monitor}', give a mode of 'min' or 'max'`);
    this.#sign = goal === 'max' ? 1 : -1;
    this.#latest = value;
    if (!this.beats(this.#best)) return false;
    this.#best = value;
    return true;
  }

  /** Whether the latest value is better than `other`. */
  beats(other: number | undefined): boolean {
    const { minDelta = 0 } = this.options;
    if (other === undefined) return !Number.isNaN(this.#latest);
    return this.#sign * (this.#latest - other) > Math.abs(minDelta);
  }

  say(text: string): void {
    if (this.options.verbose) console.log(text);
  }
}
