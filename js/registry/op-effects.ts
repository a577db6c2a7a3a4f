// What each op declares that it does besides computing its outputs.

import { describeValue, invalidArgument } from '../base/errors.js';
import { checked, core } from '../wasm/module.js';
import { request } from '../wasm/wire.js';

// In the order of src/framework/effects.h.
const STATES = ['none', 'variable', 'table', 'other'] as const;
const ACCESSES = ['none', 'opens', 'reads', 'updates', 'replaces', 'destroys'] as const;

/** What an op does besides computing its outputs from its inputs. */
export interface OpEffects {
  /** Whether it may change a variable, a table or other state. */
  readonly writes: boolean;
  /** Whether it draws new random numbers in each run. */
  readonly isRandom: boolean;
  /** Whether it prints, asserts or calls JavaScript. */
  readonly isObservable: boolean;
}

interface Effects extends OpEffects {
  readonly state: (typeof STATES)[number];
  readonly access: (typeof ACCESSES)[number];
}

export function effectsOf(op: string): Effects {
  request().text(op);
  const bits = checked(core()._tl_op_effects());
  const access = (bits >> 4) & 0xf;
  return {
    state: STATES[bits & 0xf],
    access: ACCESSES[access],
    writes: access >= ACCESSES.indexOf('updates'),
    isRandom: (bits & 0x100) !== 0,
    isObservable: (bits & 0x200) !== 0,
  };
}

/** Whether the op does just that to state of that kind. */
export function opDoes(op: string, access: Effects['access'], state: Effects['state']): boolean {
  const effects = effectsOf(op);
  return effects.access === access && effects.state === state;
}

/**
 * The effects of an op. One that calls functions has none of its own, so ask about the nodes of
 * its {@link functionBodies} too. An unknown op, or a stateful one that Tensorloom does not
 * implement, is taken to have them all.
 *
 * @example
 * tl.opEffects('AssignAddVariableOp').writes; // true
 * tl.opEffects('StatelessRandomUniform').isRandom; // false
 */
export function opEffects(name: string): OpEffects {
  if (typeof name !== 'string') {
    throw invalidArgument(`opEffects() needs an op's name, but was given ${describeValue(name)}`);
  }
  const { writes, isRandom, isObservable } = effectsOf(name);
  return { writes, isRandom, isObservable };
}
