// The running totals of an epoch, and the logs that follow from them.

import type { Tensor } from '../../values/tensor.js';
import { accumulate } from './metrics/metric.js';
import type { Recipe } from './step.js';

/** The loss and the metrics, by Keras's keys. Some metrics have a number for each class. */
export interface Logs {
  loss: number;
  [key: `${string}${'loss' | 'acc' | 'accuracy' | 'error' | 'mae' | 'mse' | 'auc'}`]: number;
  [key: string]: number | number[];
}

export function lossKeys({ names, objectives }: Pick<Recipe, 'names' | 'objectives'>): string[] {
  const own = names.filter((_, i) => objectives[i].loss).map((name) => `${name}_loss`);
  return ['loss', ...(own.length > 1 ? own : [])];
}

export class Tally {
  #numExamples = 0;
  readonly #losses: number[] = [];
  readonly #totals: Float64Array[] = [];

  constructor(private readonly recipe: Recipe) {}

  /** Takes over what a step gave for `count` examples. */
  add(results: readonly Tensor[], count: number): void {
    try {
      const losses = results[0].data() as Float32Array;
      for (let i = 0; i < losses.length; i++)
        this.#losses[i] = (this.#losses[i] ?? 0) + losses[i] * count;
      for (let i = 1; i < results.length; i++)
        this.#totals[i - 1] = accumulate(this.#totals[i - 1], results[i]);
      this.#numExamples += count;
    } finally {
      for (const each of results) each.dispose();
    }
  }

  get logs(): Logs {
    const losses = lossKeys(this.recipe).map((key, i) => [
      key,
      this.#losses[i] / this.#numExamples,
    ]);
    const metrics = this.recipe.logged.map(({ key, metric }, i) => [
      key,
      metric.measure.result(this.#totals[i]),
    ]);
    return Object.fromEntries([...losses, ...metrics]);
  }
}
