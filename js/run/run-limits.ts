// What ends a run early: its time limit, or its caller.

import { describeValue, invalidArgument, OpError } from '../base/errors.js';

/** Bounds on a run. They are looked at between nodes, so one node always runs to its end. */
export interface RunLimits {
  /** After so many milliseconds, the run ends with `DEADLINE_EXCEEDED`. */
  timeoutInMs?: number;
  /** Once it is aborted, the run ends with `CANCELLED`. */
  signal?: AbortSignal;
}

/** Starts the clock. Returns a function that throws once the run must end, if there are limits. */
export function watchLimits({ timeoutInMs, signal }: RunLimits): (() => void) | undefined {
  if (timeoutInMs === undefined && signal === undefined) return undefined;
  if (timeoutInMs !== undefined && !(typeof timeoutInMs === 'number' && timeoutInMs > 0)) {
    throw invalidArgument(
      `timeoutInMs must be a positive number, but is ${describeValue(timeoutInMs)}`,
    );
  }
  const deadline = performance.now() + (timeoutInMs ?? Infinity);
  return () => {
    if (signal?.aborted)
      throw new OpError('CANCELLED', 'The run was aborted', { cause: signal.reason });
    if (performance.now() > deadline) {
      throw new OpError(
        'DEADLINE_EXCEEDED',
        `The run took more than its timeoutInMs of ${timeoutInMs}`,
      );
    }
  };
}
