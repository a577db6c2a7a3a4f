// Which results can be trusted. The GPU reports a failure long after the command that caused it,
// by when other tensors may have been computed from the bad one. They must all refuse to be read.

import { invalidArgument, type OpError } from '../base/errors.js';
import type { FaultDescription } from '../generated/gpu-commands.js';
import { FAILED_CHECKS_WORD, MAX_FAILED_CHECKS } from './shaders/shader.js';

/** What some data depends on. */
export interface Provenance {
  /** The position in the queue of the command that wrote it. */
  written: number;
  /** That of the latest guarded update. */
  updated?: number;
  /** The range of serial numbers of the index checks behind it. Empty if `lastCheck` is 0. */
  firstCheck: number;
  lastCheck: number;
  /** Why it is not to be trusted. */
  error?: OpError;
}

/** What became of a guarded update. It is unknown until the checks behind it have been judged. */
export interface Verdict {
  isLeftOut?: boolean;
}

/** `checksBefore` is the serial number of the latest check of all, when the update was queued. */
type QueuedUpdate = [verdict: Verdict, provenance: Provenance, checksBefore: number];

const NO_CHECK = 2 ** 32 - 1;

/** The CPU's message for the index in a fault record. */
function describeFault(description: FaultDescription, record: Uint32Array): string {
  const { tensorName, positions, isVector, numCoordinates, complaint } = description;
  let rest = record[3];
  const position = positions.reverse().map((size) => {
    const at = rest % size;
    rest = (rest - at) / size;
    return at;
  });
  const element = tensorName + (position.length > 0 ? `[${position.reverse().join(',')}]` : '');
  const coordinates = new BigInt64Array(record.buffer, 16, numCoordinates).join(', ');
  return `${element} = ${isVector ? `[${coordinates}]` : coordinates} ${complaint}`;
}

/** Whether the guard in an update's shader stopped it, given the fault record as it was later. */
function wasLeftOut(
  [, { firstCheck, lastCheck }, checksBefore]: QueuedUpdate,
  record: Uint32Array,
) {
  const [isClaimed, first, last] = record;
  if (!isClaimed || first > lastCheck || last < firstCheck) return false;
  const count = record[FAILED_CHECKS_WORD];
  const listed = record
    .subarray(FAILED_CHECKS_WORD + 1)
    .subarray(0, Math.min(count, MAX_FAILED_CHECKS));
  // With so many failures that the list is full, those that followed are taken to have failed too.
  if (count > MAX_FAILED_CHECKS && checksBefore > listed.at(-1)!) return true;
  return listed.some((serial) => serial >= firstCheck && serial <= checksBefore);
}

export class Ledger {
  /** All that may yet be read. */
  readonly live = new Set<Provenance>();
  #lastCheck = 0;
  // The checks up to this one have been collected, and up to that one judged.
  #collected = 0;
  #verified = 0;
  // What to say if a check fails, for those that have not been collected.
  #descriptions: FaultDescription[] = [];
  readonly #updates: QueuedUpdate[] = [];

  get hasUnverifiedChecks(): boolean {
    return this.#verified < this.#lastCheck;
  }

  /** The provenance of what the command at `written` computes from `inputs`. */
  combine(inputs: Provenance[], written: number): Provenance {
    const result: Provenance = { written, firstCheck: NO_CHECK, lastCheck: 0, error: undefined };
    for (const { firstCheck, lastCheck, error } of inputs) {
      result.error ??= error;
      if (lastCheck <= this.#verified) continue;
      result.firstCheck = Math.min(result.firstCheck, Math.max(firstCheck, this.#verified + 1));
      result.lastCheck = Math.max(result.lastCheck, lastCheck);
    }
    return result;
  }

  /** Adds a new index check to `provenance`, and returns its serial number. */
  addCheck(provenance: Provenance, description: FaultDescription): number {
    this.#descriptions.push(description);
    provenance.lastCheck = ++this.#lastCheck;
    provenance.firstCheck = Math.min(provenance.firstCheck, this.#lastCheck);
    return this.#lastCheck;
  }

  /** The verdict on a guarded update with this provenance that is about to be queued. */
  verdictOn(provenance: Provenance): Verdict {
    if (provenance.error) return { isLeftOut: true };
    if (provenance.lastCheck <= this.#collected) return { isLeftOut: false };
    const verdict = {};
    this.#updates.push([verdict, provenance, this.#lastCheck]);
    return verdict;
  }

  /**
   * Call it when the fault record is copied. Returns nothing if there have been no checks since the
   * last time, and otherwise a function that takes the copy and throws if it shows a fault.
   */
  collect(): ((record: Uint32Array) => void) | undefined {
    if (this.#collected === this.#lastCheck) return undefined;
    const before = this.#collected;
    const upTo = (this.#collected = this.#lastCheck);
    const descriptions = this.#descriptions.splice(0);
    const updates = this.#updates.splice(0);
    return (record) => {
      this.#verified = upTo;
      for (const update of updates) update[0].isLeftOut = wasLeftOut(update, record);
      const [isClaimed, first, last] = record;
      if (!isClaimed) return;
      const error = invalidArgument(describeFault(descriptions[first - before - 1], record));
      this.condemn(error, (each) => each.firstCheck <= last && each.lastCheck >= first);
      throw error;
    };
  }

  condemnUnverified(error: OpError): void {
    this.condemn(error, (each) => each.lastCheck > this.#verified);
  }

  condemn(error: OpError, isAffected: (provenance: Provenance) => boolean): void {
    for (const each of this.live) {
      if (isAffected(each)) each.error ??= error;
    }
  }
}
