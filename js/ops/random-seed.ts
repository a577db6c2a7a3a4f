// The seeds of random ops, from the global seed and each call's own.

import { core } from '../wasm/module.js';
import { applyOp, type NameOption, type OpAttrs, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { executingEagerly, isTracing, refuseTracing } from '../values/mode.js';
import { isTensorLike } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { currentAssumptions } from '../values/assumptions.js';

/** The options that every stateful random function takes. */
export interface SeedOptions extends NameOption {
  /** Makes the sequence of results repeatable. Each call continues it, until `setSeed`. */
  seed?: number;
}

// TensorFlow's own values, so that equal seeds give equal numbers.
const DEFAULT_GLOBAL_SEED = 87654321;
const SEED_MODULUS = 2 ** 31 - 1;

let globalSeed: number | undefined;
let numStreams = 0;
// The core keeps one generator for each kind of eager call, so each kind needs a seed of its own.
const eagerStreams = new Map<string, number>();
// By traced function, since the last `setSeed`.
let numSeededGraphs = new WeakMap<object, number>();
let numRestarts = 0;
const readNumRestarts = () => numRestarts;

/** `seed` in [0, 2^31 - 1). Throws unless it is a whole number. */
export function reduceSeed(seed: number): number {
  if (Number.isSafeInteger(seed)) return ((seed % SEED_MODULUS) + SEED_MODULUS) % SEED_MODULUS;
  throw invalidArgument(`A seed must be a whole number, but is ${describeValue(seed)}`);
}

/**
 * Makes eager and traced random functions, and the nodes made from now on, repeatable, and starts
 * their sequences again. `null` goes back to unpredictable ones.
 */
export function setSeed(seed: number | null): void {
  if (isTracing()) {
    refuseTracing('Setting the seed', 'Set it outside the function, or use a stateless function');
  }
  globalSeed = seed === null ? undefined : reduceSeed(seed);
  numStreams = 0;
  eagerStreams.clear();
  numSeededGraphs = new WeakMap();
  numRestarts++;
  core()._tl_restart_random_ops();
}

function automaticSeed(type: string, inputs: Operand[], attrs: OpAttrs): number {
  if (!executingEagerly()) return numStreams++;
  const dtypes = inputs.map((input) => (isTensorLike(input) ? input.dtype : ''));
  const kind = [type, dtypes, Object.values(attrs)].join(' ');
  if (!eagerStreams.has(kind)) eagerStreams.set(kind, numStreams++);
  // Beyond the seeds that callers can give.
  return SEED_MODULUS + 1 + eagerStreams.get(kind)!;
}

/** Each graph starts its sequences afresh, so a function's later graphs need sequences of their own. */
function seededOrdinal(): number {
  const traced = currentAssumptions();
  if (!traced) return 0;
  traced.drawsFromSeed = true;
  if (traced.seededOrdinal === undefined) {
    // Calls that run op by op come after an incomplete graph, and draw the first sequences.
    traced.seededOrdinal = numSeededGraphs.get(traced.owner) ?? (traced.areComplete ? 0 : 1);
    numSeededGraphs.set(traced.owner, traced.seededOrdinal + 1);
  }
  return traced.seededOrdinal;
}

/** Applies an op that has the attributes `seed` and `seed2`. */
export function applySeeded(
  type: string,
  inputs: Operand[],
  attrs: OpAttrs,
  { seed: own, name }: SeedOptions,
): Tensor[] {
  currentAssumptions()?.expect(readNumRestarts, numRestarts);
  if (own === undefined && globalSeed === undefined) return applyOp(type, inputs, attrs, name);
  const seed = (globalSeed ?? DEFAULT_GLOBAL_SEED) + SEED_MODULUS * seededOrdinal();
  const second = own === undefined ? automaticSeed(type, inputs, attrs) : reduceSeed(own);
  // Two zeros would ask the op for an unpredictable sequence.
  const seed2 = seed === 0 && second === 0 ? SEED_MODULUS : second;
  return applyOp(type, inputs, { ...attrs, seed, seed2 }, name);
}
