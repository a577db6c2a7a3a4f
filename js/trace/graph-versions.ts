// The graphs of a traced function for one kind of arguments. There are several when the state that
// the function reads, such as a field of an argument, has changed between calls.

import { hasCode, OpError } from '../base/errors.js';
import { executingEagerly } from '../values/mode.js';
import type { ConcreteFunction } from './concrete-function.js';

// Enough for a flag or two that go back and forth. Each holds its constants and its plans.
const MAX_VERSIONS = 4;
// After this many calls in a row that each needed a new graph, the next will too.
export const MAX_MISSES = 8;
// Comparing more items than this before each call takes longer than a graph saves.
const MAX_COST = 20_000;

type Build = () => ConcreteFunction;

export class GraphVersions {
  // The newest is first.
  readonly #versions: ConcreteFunction[] = [];
  // It made variables, and may also give them their first values, but has not been called yet.
  #opening: ConcreteFunction | undefined;
  #numMisses = 0;

  get newest(): ConcreteFunction | undefined {
    return this.#versions[0];
  }

  /** Whether calling the function op by op is faster than finding or building a graph. */
  get prefersEager(): boolean {
    const assumptions = this.newest?.assumptions;
    if (!assumptions || this.#opening) return false;
    if (!assumptions.areComplete) return !assumptions.needsGraph;
    return (
      assumptions.isSameEagerly && (assumptions.cost > MAX_COST || this.#numMisses >= MAX_MISSES)
    );
  }

  /** The graph for a call that is about to be made. */
  forCall(build: Build): ConcreteFunction {
    const numMisses = this.#numMisses;
    this.#numMisses = 0;
    const chosen =
      this.#opening ?? this.#current(() => ((this.#numMisses = numMisses + 1), build()));
    this.#opening = undefined;
    return chosen;
  }

  /** The graph for any number of calls, such as those of an export. */
  forReuse(build: Build): ConcreteFunction {
    const first = this.#current(build);
    if (!first.madeVariables) return first;
    const second = this.#current(build);
    if (second.madeVariables) throw makesVariables();
    this.#opening = first;
    return second;
  }

  dispose(): void {
    for (const each of this.#versions.splice(0)) each.dispose();
  }

  #current(build: Build): ConcreteFunction {
    const found = this.#versions.find(
      ({ isReusable, assumptions }) => isReusable && assumptions.hold,
    );
    // Copies of a seeded node would all draw the same values.
    const needsOwnSeeds = found?.assumptions.drawsFromSeed && !executingEagerly();
    if (!found || needsOwnSeeds) return this.#add(build);
    if (!found.assumptions.hasLostCapture) return found;
    try {
      return this.#add(build);
    } catch (error) {
      if (!hasCode(error, 'FAILED_PRECONDITION')) throw error;
      // Nothing has taken the place of what was disposed.
      found.assumptions.forgetDisposed();
      return found;
    }
  }

  #add(build: Build): ConcreteFunction {
    const { newest } = this;
    const shouldMakeNone =
      newest?.madeVariables && newest.assumptions.hold && !newest.assumptions.hasLostCapture;
    const added = build();
    if (shouldMakeNone && added.madeVariables) {
      added.dispose();
      throw makesVariables();
    }
    if (this.#versions.unshift(added) > MAX_VERSIONS) {
      const oldest = this.#versions.pop()!;
      if (oldest === this.#opening) this.#opening = undefined;
      oldest.retire();
    }
    return added;
  }
}

function makesVariables(): OpError {
  return new OpError(
    'INVALID_ARGUMENT',
    'A traced function makes a new variable or optimizer each time it runs, but a graph would keep ' +
      'using one. Make it outside the function, or only on the first call',
  );
}
