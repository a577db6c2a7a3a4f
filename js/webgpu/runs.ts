// The runs and optimizer steps on one device that are under way, or may yet turn out to have failed.

import type { GpuRun, StepCounts } from '../wasm/gpu-link.js';
import type { Ledger, Provenance } from './provenance.js';
import { RunGuard } from './run-guard.js';

export class Runs {
  /** The one that is giving commands. */
  current: RunGuard | undefined;
  readonly #underWay = new Set<RunGuard>();
  readonly #unsettled = new Set<RunGuard>();
  #settled = 0;

  constructor(private readonly ledger: Ledger) {}

  begin(steps: StepCounts | undefined, provenanceOf: (handle: number) => Provenance): GpuRun {
    const guard = new RunGuard(this.ledger, steps);
    this.#underWay.add(guard);
    return {
      include: (inputs) => {
        guard.resume();
        for (const { device, handle } of inputs) {
          if (device === 'webgpu') guard.include(provenanceOf(handle));
        }
        guard.pause();
      },
      during: (fn) => {
        const outer = this.current;
        guard.resume();
        this.current = guard;
        try {
          return fn();
        } finally {
          this.current = outer;
          guard.pause();
        }
      },
      end: () => {
        this.#underWay.delete(guard);
        if (!guard.settle(this.#settled)) this.#unsettled.add(guard);
      },
    };
  }

  noteBreakdown(from: number): void {
    for (const guard of [...this.#underWay, ...this.#unsettled]) guard.noteBreakdown(from);
    this.settle();
  }

  /** Call it when more is known. No command before `position` can fail any more. */
  settle(position = this.#settled): void {
    this.#settled = position;
    for (const guard of this.#unsettled) {
      if (guard.settle(position)) this.#unsettled.delete(guard);
    }
  }
}
