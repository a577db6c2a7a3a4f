// What training adds to a model's loss: the regularizers of its weights, and what its layers add.

import { widen } from '../../ops/dense-or-sparse.js';
import { identity } from '../../ops/shape.js';
import { dispose, keep, tidy } from '../../values/lifetime.js';
import { graphBeingBuilt } from '../../values/mode.js';
import type { Tensor } from '../../values/tensor.js';
import { masksOf } from '../engine/masks.js';
import type { Network } from '../engine/network.js';
import { currentScope, withScope } from '../engine/scopes.js';
import type { Weight } from '../engine/weight.js';
import { naming } from '../parts/naming.js';
import { getRegularizer } from '../parts/regularizers.js';

/** A trace depends on what this reads, and so is made again when a layer is frozen or thawed. */
export function learnedWeights(network: Network): Weight[] {
  const trainable = new Set(network.trainableWeights);
  return network.family
    .flatMap(({ ownWeights }) => ownWeights)
    .filter(({ variable }) => trainable.has(variable));
}

export function penaltiesOf(weights: readonly Weight[]): Tensor[] {
  return weights.flatMap(({ variable, regularizer }) => {
    if (!regularizer) return [];
    const penalty = () => getRegularizer(regularizer)(widen(variable.read()));
    return naming(`the regularizer of '${variable.name}'`, penalty);
  });
}

/** Holds what layers added in a model's latest call. */
export class AddedLosses {
  #latest: Tensor[] = [];
  #graph: unknown;

  /** Inside another model's call or a step, they go to that. */
  gather<T>(call: () => T): T {
    if (currentScope().losses) return call();
    return tidy(() => {
      const losses: Tensor[] = [];
      const outputs = withScope({ losses }, call);
      this.dispose();
      this.#latest = keep(losses.map((each) => identity(each)));
      this.#graph = graphBeingBuilt();
      return [outputs, masksOf(outputs)] as const;
    })[0];
  }

  /** New tensors. Those of a graph mean nothing outside it. */
  read(): Tensor[] {
    return this.#graph === graphBeingBuilt() ? this.#latest.map((each) => identity(each)) : [];
  }

  dispose(): void {
    dispose(this.#latest);
    this.#latest = [];
    this.#graph = undefined;
  }
}
