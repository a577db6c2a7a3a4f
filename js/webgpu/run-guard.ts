// On the CPU, a bad index ends an optimizer's step or a graph's run. The GPU finds one much later. So
// every update depends on all that its run has touched, and steps that were left out are uncounted.

import type { StepCounts } from '../wasm/gpu-link.js';
import type { Ledger, Provenance, Verdict } from './provenance.js';

/** The updates from some point of the run on. */
interface Mark {
  readonly provenance: Provenance;
  readonly verdict: Verdict;
  /** The step counts at that point. */
  counts: bigint[];
}

export class RunGuard {
  /** Of all that the run has touched so far. */
  readonly provenance: Provenance;
  readonly #ledger: Ledger;
  readonly #steps: StepCounts;
  readonly #marks: Mark[] = [];
  // When the run last paused or ended.
  #latestCounts: bigint[] = [];

  constructor(ledger: Ledger, steps: StepCounts) {
    this.#ledger = ledger;
    this.#steps = steps;
    ledger.live.add((this.provenance = ledger.combine([], 0)));
  }

  include(other: Provenance): void {
    Object.assign(this.provenance, this.#ledger.combine([this.provenance, other], other.batch));
  }

  /** Call it before an update of a variable, once its inputs are included. */
  noteUpdate(): void {
    const provenance = { ...this.provenance };
    const previous = this.#marks.at(-1)?.provenance ?? this.#ledger.combine([], 0);
    const keys = ['firstCheck', 'lastCheck', 'error'] as const;
    if (keys.every((key) => provenance[key] === previous[key])) return;
    const verdict = this.#ledger.verdictOn(provenance);
    this.#marks.push({ provenance, verdict, counts: this.#steps.read() });
  }

  pause(): void {
    if (this.#marks.length > 0) this.#latestCounts = this.#steps.read();
  }

  /** Steps that were taken during the pause are not this run's. */
  resume(): void {
    if (this.#marks.length === 0) return;
    const others = this.#steps.read().map((count, i) => count - this.#latestCounts[i]);
    for (const mark of this.#marks) mark.counts = mark.counts.map((count, i) => count + others[i]);
  }

  /** Once the run is over, takes back the steps that failed. Returns false if it cannot tell yet. */
  settle(): boolean {
    this.#ledger.live.delete(this.provenance);
    const doubtful = this.#marks.find(({ verdict }) => verdict.isLeftOut !== false);
    if (!doubtful) return true;
    if (!doubtful.verdict.isLeftOut) return false;
    this.#steps.takeBack(this.#latestCounts.map((count, i) => count - doubtful.counts[i]));
    return true;
  }
}
