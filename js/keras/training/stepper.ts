// Stepper: the traced steps of a compiled model, and the examples that they take.

import { invalidArgument } from '../../base/errors.js';
import { trace, type TracedFunction } from '../../trace/trace.js';
import { dispose, eagerly } from '../../values/lifetime.js';
import { withDefaultGraph } from '../../values/mode.js';
import type { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import type { KerasTensor } from '../engine/keras-tensor.js';
import type { Dims } from '../engine/nested.js';
import type { Wiring } from '../engine/wiring.js';
import { checkLabels, weighByClass } from './classes.js';
import { Examples, onCpu, Reader } from './examples.js';
import { loggedMetrics, objectivesOf, type ObjectiveOptions } from './objectives.js';
import { testStep, trainStep, type Recipe } from './step.js';
import type { Tally } from './tally.js';

export type Mode = 'train' | 'test';

/** A target's sizes may vary where its output's do. A last axis of 1 decides how they are matched. */
const varyingLike = ({ shape }: Tensor, output: KerasTensor): Dims =>
  shape!.map((size, axis, { length }) => {
    if (axis === 0) return null;
    return output.shape?.[axis] === null && !(size === 1 && axis === length - 1) ? null : size;
  });

function undoingOnFailure<T>(variables: readonly Variable[], step: () => T): T {
  const before = variables.map((each) => each.read());
  try {
    return step();
  } catch (error) {
    variables.forEach((each, i) => each.assign(before[i]));
    throw error;
  } finally {
    dispose(before);
  }
}

export class Stepper {
  readonly recipe: Recipe;
  readonly wiring: Wiring;
  readonly #reader: Reader;
  // Statistics and states change in the forward pass, before a bad batch has been found out.
  readonly #changedEarly: Variable[];
  readonly #steps = new Map<string, TracedFunction<Tensor[], Tensor[]>>();

  constructor(
    parts: Pick<Recipe, 'network' | 'optimizer' | 'lossScale'>,
    options: ObjectiveOptions,
  ) {
    this.wiring = parts.network.wiring;
    this.#reader = Reader.of(this.wiring);
    this.#changedEarly = parts.network.family.flatMap(({ ownWeights, ownStates }) => [
      ...ownWeights.flatMap(({ variable, isLearned }) => (isLearned ? [] : [variable])),
      ...ownStates,
    ]);
    const { names } = this.#reader.outputs;
    const objectives = objectivesOf(this.#reader.outputs, options);
    this.recipe = { ...parts, names, objectives, logged: loggedMetrics(names, objectives) };
  }

  /** The size that the model's inputs declare. Only a stateful one must keep to it. */
  get declaredBatchSize(): number | undefined {
    return this.wiring.flatInputs[0].shape![0] ?? undefined;
  }

  async read(x: unknown, y: unknown, sampleWeight: unknown): Promise<Examples> {
    const { objectives } = this.recipe;
    const { outputs } = this.#reader;
    const needsTarget = objectives.map(({ loss, metrics, weightedMetrics }) =>
      Boolean(loss ?? metrics[0] ?? weightedMetrics[0]),
    );
    const examples = await onCpu(this.#reader.read(x, y, sampleWeight, needsTarget));
    try {
      if (examples.count === 0) throw invalidArgument('x has no examples');
      objectives.forEach(({ loss }, i) => {
        if (loss) checkLabels(examples.targets[i]!, outputs.all[i], loss, outputs.describe('y', i));
      });
      return examples;
    } catch (error) {
      examples[Symbol.dispose]();
      throw error;
    }
  }

  /** Gives each of `examples` the weight of its class. */
  weigh({ targets, weights }: Examples, table: Float32Array): void {
    const [output, other] = this.wiring.flatOutputs;
    if (other || !targets[0])
      throw invalidArgument('classWeight needs a model with one output, and its loss');
    if (weights[0]) throw invalidArgument('Give either classWeight or sampleWeight');
    weights[0] = eagerly(() => weighByClass(targets[0]!, output, table));
  }

  /** Throws unless the model takes a batch of `count` examples. */
  requireBatchSize(count: number): void {
    const { declaredBatchSize = count } = this;
    if (count === declaredBatchSize || !this.recipe.network.isStateful) return;
    throw invalidArgument(
      `The model takes batches of exactly ${declaredBatchSize} examples, but one has ${count}`,
    );
  }

  run(mode: Mode, batch: Examples, tally: Tally): void {
    const { count, tensors } = batch;
    this.requireBatchSize(count);
    const step = () => this.#stepFor(mode, batch)(...tensors);
    tally.add(
      withDefaultGraph(null, () => undoingOnFailure(this.#changedEarly, step)),
      count,
    );
  }

  dispose(): void {
    for (const step of this.#steps.values()) step.dispose();
    this.#steps.clear();
  }

  /** One graph serves every size of batch, and every length that the model leaves open. */
  #stepFor(mode: Mode, { inputs, targets, weights, count }: Examples) {
    const { flatInputs, flatOutputs } = this.wiring;
    const allowing = (size: number | null, axis: number) => (axis || size === count ? size : null);
    const ofOutput = (x: Tensor | undefined, i: number) =>
      x && { dtype: x.dtype, shape: varyingLike(x, flatOutputs[i]) };
    const specs = [
      inputs.map(({ dtype }, i) => ({ dtype, shape: flatInputs[i].shape!.map(allowing) })),
      targets.map(ofOutput),
      weights.map(ofOutput),
    ];
    const key = mode + JSON.stringify(specs);
    let step = this.#steps.get(key);
    if (step) return step;
    const take = (...fed: Tensor[]) => {
      const [xs, ...rest] = specs.map((group) => group.map((spec) => spec && fed.shift()));
      return (mode === 'train' ? trainStep : testStep)(
        this.recipe,
        new Examples(xs as Tensor[], ...rest),
      );
    };
    const inputSignature = specs.flat().filter((spec) => spec !== undefined);
    this.#steps.set(key, (step = trace(take, { name: `${mode}_step`, inputSignature })));
    return step;
  }
}
