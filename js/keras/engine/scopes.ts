// What holds for every layer during one call of a model, however deep it lies.

import type { Tensor } from '../../values/tensor.js';

interface Scope {
  /** Whether dropout drops, and batch normalization uses the batch's statistics. */
  isTraining: boolean;
  /** Where layers put the penalties that training adds to its loss. */
  losses: Tensor[] | undefined;
  /** Whether weights are about to be read from a file, so that drawing them would be wasted. */
  isLoading: boolean;
  /** Whether the call only finds the shapes that a model is wired with. */
  isWiring?: boolean;
  /** Throws if the file cannot have a weight so large, before that is allocated. */
  beforeLoading?: (shape: readonly number[]) => void;
}

let current: Readonly<Scope> = { isTraining: false, losses: undefined, isLoading: false };

export const currentScope = () => current;

export function withScope<T>(changes: Partial<Scope>, fn: () => T): T {
  const outer = current;
  current = { ...outer, ...changes };
  try {
    return fn();
  } finally {
    current = outer;
  }
}
