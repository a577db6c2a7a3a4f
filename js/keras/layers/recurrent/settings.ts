// How a recurrent layer is set up and called.

import type { CallOptions } from '../../engine/layer.js';

/** The settings of every recurrent layer. */
export interface RecurrentSettings {
  /** Whether to give the output of every step, and not only the last. */
  returnSequences: boolean;
  /** Whether the last states follow the output, in an array. */
  returnState: boolean;
  /** Whether to start at the end. The outputs are then in reverse order too. */
  goBackwards: boolean;
  /** Whether each call starts from the last one's states. The batch size must be fixed. */
  stateful: boolean;
  /** Whether a graph gets nodes for each step, in place of a loop. The length must be fixed. */
  unroll: boolean;
  /** Whether a masked step gives zeros, and not the output before it. */
  zeroOutputForMask: boolean;
  /** Whether time comes before the batch. Keras 3 has no such setting. */
  timeMajor: boolean;
}

export const RECURRENT_SETTINGS: RecurrentSettings = {
  returnSequences: false,
  returnState: false,
  goBackwards: false,
  stateful: false,
  unroll: false,
  zeroOutputForMask: false,
  timeMajor: false,
};

/** Before Keras 3, the states and then the constants followed the sequence in one list. */
export function separateStates(
  given: unknown,
  options: CallOptions,
  numConstants: number,
): [unknown, CallOptions] {
  if (!Array.isArray(given) || given.length < 2) return [given, options];
  const [x, ...states] = given;
  const constants = states.splice(states.length - numConstants);
  const named = { ...options };
  if (states.length > 0) named.initialState = states;
  if (constants.length > 0) named.constants = constants;
  return [x, named];
}
