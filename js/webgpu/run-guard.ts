// On the CPU, a failure ends an optimizer's step or a graph's run. The GPU finds one much later. So
// every update depends on all that its run has touched, and steps that were left out are uncounted.

import type { StepCounts } from '../wasm/gpu-link.js';
import type { Ledger, Provenance, Verdict } from './provenance.js';

/** A point of the run at which it may turn out to have failed. */
interface Mark {
  verdict: Verdict;
  /** The step counts at that point. */
  counts: bigint[];
  /** If updates follow: the position in the queue of the last. */
  lastUpdate?: number;
}

export class RunGuard {
  /** Of all that the run has touched so far. */
  readonly provenance: Provenance;
  readonly #ledger: Ledger;
  readonly #steps: StepCounts | undefined;
  readonly #marks: Mark[] = [];
  // When the run last paused or ended.
  #latestCounts: bigint[] = [];
  #hasLostUpdate = false;

  constructor(ledger: Ledger, steps: StepCounts | undefined) {
    this.#ledger = ledger;
    this.#steps = steps;
    ledger.live.add((this.provenance = ledger.combine([], -1)));
  }

  include(other: Provenance): void {
    const { provenance } = this;
    const { lastCheck, firstCheck, error } = provenance;
    const written = Math.max(provenance.written, other.written);
    Object.assign(provenance, this.#ledger.combine([provenance, other], written));
    const isAtMoreRisk =
      provenance.lastCheck > lastCheck ||
      provenance.firstCheck < firstCheck ||
      provenance.error !== error;
    if (this.#steps && isAtMoreRisk) this.#mark(this.#steps.read());
  }

  /** Call it before an update of a variable, once its inputs are included. */
  noteUpdate(position: number): void {
    if (!this.#steps) return;
    const counts = this.#steps.read();
    const previous = this.#marks.at(-1);
    const isAsBefore =
      previous?.lastUpdate !== undefined &&
      counts.every((count, i) => count === previous.counts[i]);
    (isAsBefore ? previous : this.#mark(counts)).lastUpdate = position;
  }

  /** The commands from that position on did not do their work. */
  noteBreakdown(from: number): void {
    for (const mark of this.#marks) {
      if ((mark.lastUpdate ?? -1) >= from) mark.verdict = { isLeftOut: true };
    }
  }

  pause(): void {
    if (this.#marks.length > 0) this.#latestCounts = this.#steps!.read();
  }

  /** Steps that were taken during the pause are not this run's. */
  resume(): void {
    if (this.#marks.length === 0) return;
    const others = this.#steps!.read().map((count, i) => count - this.#latestCounts[i]);
    for (const mark of this.#marks) mark.counts = mark.counts.map((count, i) => count + others[i]);
  }

  /**
   * Once the run is over, takes back the steps that are known to have failed. Returns whether no more
   * can, given that no command before `settled` will.
   */
  settle(settled: number): boolean {
    this.#ledger.live.delete(this.provenance);
    const marks = this.#marks;
    this.#hasLostUpdate ||= marks.some(
      ({ verdict, lastUpdate }) => verdict.isLeftOut && lastUpdate !== undefined,
    );
    const failed = marks.findIndex(({ verdict }) => verdict.isLeftOut);
    if (this.#hasLostUpdate && failed >= 0) {
      const [{ counts }] = marks.splice(failed);
      this.#steps!.takeBack(this.#latestCounts.map((count, i) => count - counts[i]));
      this.#latestCounts = counts;
    }
    return marks.every(
      ({ verdict, lastUpdate = -1 }) => verdict.isLeftOut !== undefined && lastUpdate < settled,
    );
  }

  #mark(counts: bigint[]): Mark {
    const mark = { verdict: this.#ledger.verdictOn({ ...this.provenance }), counts };
    this.#marks.push(mark);
    return mark;
  }
}
