// Runs part of a graph op by op in the current mode, so that a tape or another graph sees inside it.

import { checked, core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { requireUsable } from '../values/dispatch.js';
import { graphBeingBuilt } from '../values/mode.js';
import type { Operation } from '../values/operation.js';
import { watchLimits, type RunLimits } from '../run/run-limits.js';
import type { Session } from '../run/session.js';
import type { Tensor } from '../values/tensor.js';
import { isAnyTapeRecording } from './recording.js';
import type { Variable } from '../variables/variable.js';

/** What a session is asked to run. */
export interface RunSpec {
  readonly feeds: readonly Tensor[];
  readonly fetches: readonly Tensor[];
  readonly targets: readonly Operation[];
}

/** Whether a run may have to be replayed. If not, the session's plan will do. */
export function isObserved(): boolean {
  return isAnyTapeRecording() || graphBeingBuilt() !== undefined;
}

/**
 * The fetches, for `values` as the feeds. It gives `undefined`, having run nothing, in eager mode if
 * no tape follows those or the `variables` that the run may use.
 */
export function replayIfWatched(
  session: Session,
  spec: RunSpec,
  values: readonly Tensor[],
  variables: Iterable<Variable>,
  limits: RunLimits = {},
): Tensor[] | undefined {
  const graph = graphBeingBuilt();
  for (const value of values) requireUsable(value, 'A traced function or a model');
  const handles = [...variables].filter((each) => !each.isDisposed).map((each) => each.resource());
  if (!graph) {
    request().tensors([...values, ...handles]);
    if (!checked(core()._tl_is_watched())) return undefined;
  }
  const fed = graph ? values.map((value) => graph.capture(value, 'argument')) : values;
  const { native } = session;
  watchLimits(limits)?.();
  request().tensors(spec.feeds).tensors(spec.fetches).operations(spec.targets).tensors(fed);
  const results = new Reply(
    core().replay(native, graph?.address ?? 0, limits.timeoutInMs ?? Infinity),
  ).tensors();
  return graph ? results.map((result) => graph.capture(result, 'result')) : results;
}
