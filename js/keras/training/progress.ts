// Shows how training goes: a line for each epoch, and on a terminal, a bar that moves.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { printable } from '../../base/printable.js';
import type { Logs } from './tally.js';

/** 0 or `false` prints nothing, 2 a line for each epoch, and 1 or `true` also a bar on a terminal. */
export type Verbosity = 0 | 1 | 2 | boolean | 'auto';

const BAR_WIDTH = 20;
const MILLISECONDS_PER_DRAW = 100;

const formatNumber = (value: number) =>
  value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential(3) : value.toFixed(4);

const formatLogs = (logs: Logs) =>
  Object.entries(logs).map(([key, value]) => {
    const items = [value]
      .flat()
      .map((each) => (typeof each === 'number' ? formatNumber(each) : each));
    return `${key}: ${items.join(' ')}`;
  });

export class Progress {
  readonly #isOn: boolean;
  readonly #terminal: NodeJS.WriteStream | undefined;
  #title = '';
  #total: number | undefined;
  #startedAt = 0;
  #drawnAt = 0;
  #isDrawn = false;

  constructor(verbose: Verbosity = 1) {
    if (![0, 1, 2, true, false, 'auto'].includes(verbose)) {
      throw invalidArgument(`verbose must be 0, 1 or 2, but is ${describeValue(verbose)}`);
    }
    const stdout = globalThis.process?.stdout;
    this.#isOn = Boolean(verbose);
    this.#terminal = verbose && verbose !== 2 && stdout?.isTTY ? stdout : undefined;
  }

  begin(title: string, total: number | undefined): void {
    this.#title = title;
    // An iterable's length is known once it has been read.
    this.#total = total ?? this.#total;
    this.#startedAt = this.#drawnAt = performance.now();
  }

  update(numDone: number, now: number, logs: () => Logs): void {
    if (!this.#terminal || now - this.#drawnAt < MILLISECONDS_PER_DRAW) return;
    const total = this.#total && Math.max(this.#total, numDone);
    const bar =
      total && '━'.repeat(Math.round((BAR_WIDTH * numDone) / total)).padEnd(BAR_WIDTH, '─');
    const line = this.#line(total ? `${bar} ${numDone}/${total}` : `step ${numDone}`, logs());
    this.#terminal.write(`\r${line.slice(0, (this.#terminal.columns || 80) - 1)}\x1b[K`);
    this.#drawnAt = now;
    this.#isDrawn = true;
  }

  /** Takes the bar away, so that others can print. */
  clear(): void {
    if (this.#isDrawn) this.#terminal!.write('\r\x1b[K');
    this.#isDrawn = false;
  }

  end(numDone: number, logs: Logs): void {
    this.#total = numDone;
    if (this.#isOn) console.log(this.#line(`${numDone} step${numDone === 1 ? '' : 's'}`, logs));
  }

  #line(steps: string, logs: Logs): string {
    const seconds = ((performance.now() - this.#startedAt) / 1000).toFixed(1);
    return printable([this.#title, steps, `${seconds} s`, ...formatLogs(logs)].join(' - '));
  }
}
