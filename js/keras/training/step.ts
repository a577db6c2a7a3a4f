// One batch of training or testing, written with ops for `trace`.

import { GradientTape } from '../../autodiff/gradient-tape.js';
import { OpError } from '../../base/errors.js';
import { widen, type DenseOrSparse } from '../../ops/dense-or-sparse.js';
import { stack } from '../../ops/join-split.js';
import { add, mul } from '../../ops/math-arithmetic.js';
import { cast } from '../../ops/math-functions.js';
import { reduceMean, reduceSum } from '../../ops/reductions.js';
import type { Optimizer } from '../../optimizers/optimizer.js';
import { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import { instancesIn, mapInstances } from '../engine/nested.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import type { Network } from '../engine/network.js';
import { withScope } from '../engine/scopes.js';
import type { Weight } from '../engine/weight.js';
import { learnedWeights, penaltiesOf } from '../model/penalties.js';
import { getConstraint } from '../parts/constraints.js';
import { naming } from '../parts/naming.js';
import { asFloats, outcomeOf, type Outcome } from './alignment.js';
import type { Examples } from './examples.js';
import type { LossScale } from './loss-scale.js';
import type { Logged, Objective } from './objectives.js';

/** What a step is made of. */
export interface Recipe {
  network: Network;
  names: readonly string[];
  objectives: readonly Objective[];
  logged: readonly Logged[];
  optimizer: Optimizer;
  lossScale: LossScale | undefined;
}

const scalarBy = (reduce: (x: Tensor) => Tensor) => (x: Tensor) => (x.rank === 0 ? x : reduce(x));

function forward(
  { network, names, objectives }: Recipe,
  batch: Examples,
  weights: Weight[],
  training: boolean,
) {
  const penalties: Tensor[] = [];
  const inputs = mapInstances(KerasTensor, network.wiring.inputs, (_, i) => batch.inputs[i]);
  const outputs = withScope({ losses: penalties }, () => network.invoke(inputs, { training }));
  const outcomes = instancesIn(Tensor, outputs).map(
    (yPred, i): Outcome | undefined =>
      batch.targets[i] && outcomeOf(batch.targets[i], yPred, batch.weights[i]),
  );
  penalties.push(...penaltiesOf(weights));
  const parts = objectives.flatMap(({ loss, lossWeight }, i) => {
    if (!loss) return [];
    const value = naming(`the loss '${loss.name}' of '${names[i]}'`, () =>
      loss.reduce(outcomes[i]!),
    );
    return [{ value, weighted: lossWeight === 1 ? value : mul(value, lossWeight) }];
  });
  if (parts.length + penalties.length === 0) {
    throw new OpError('FAILED_PRECONDITION', 'The model has no loss. Give compile() one');
  }
  const extras = penalties.map((each) => scalarBy(reduceSum)(asFloats(each)));
  const totalBy = (reduce: (x: Tensor) => Tensor) =>
    [...parts.map(({ weighted }) => scalarBy(reduce)(weighted)), ...extras].reduce((a, b) =>
      add(a, b),
    );
  // These differ for a loss that is not reduced.
  const [objective, reported] = [totalBy(reduceSum), totalBy(reduceMean)];
  const ownLosses = parts.length > 1 ? parts.map(({ value }) => scalarBy(reduceMean)(value)) : [];
  return { objective, losses: [reported, ...ownLosses], outcomes };
}

function report({ logged }: Recipe, { losses, outcomes }: ReturnType<typeof forward>): Tensor[] {
  const sums = logged.map(({ key, output, metric, isWeighted }) => {
    const outcome = { ...outcomes[output]!, ...(!isWeighted && { weights: undefined }) };
    return naming(`the metric '${key}'`, () => metric.measure.sums(outcome));
  });
  return [stack(losses), ...sums];
}

/** Gives the batch's losses, the total first, and then each metric's sums. */
export function testStep(recipe: Recipe, batch: Examples): Tensor[] {
  return report(recipe, forward(recipe, batch, learnedWeights(recipe.network), false));
}

function update(
  { optimizer, lossScale }: Recipe,
  weights: Weight[],
  gradients: DenseOrSparse[],
): void {
  const constraints = weights.map(
    ({ variable, constraint }) =>
      constraint && naming(`the constraint of '${variable.name}'`, () => getConstraint(constraint)),
  );
  const apply = (all: DenseOrSparse[]) => {
    optimizer.applyGradients(all.map((each, i) => [each, weights[i].variable]));
    weights.forEach(({ variable }, i) => {
      if (constraints[i])
        variable.assign(cast(constraints[i](widen(variable.read())), variable.dtype));
    });
  };
  if (lossScale) lossScale.applyIfFinite(gradients, apply);
  else apply(gradients);
}

/** Like `testStep`, and changes the weights. */
export function trainStep(recipe: Recipe, batch: Examples): Tensor[] {
  const { network, lossScale } = recipe;
  const weights = learnedWeights(network);
  const variables: Variable[] = weights.map(({ variable }) => variable);
  using tape = new GradientTape({ watchAccessedVariables: false });
  tape.watch(variables);
  const pass = tape.record(() => forward(recipe, batch, weights, true));
  // Before the updates, so that a metric that fails leaves the weights as they were.
  const results = report(recipe, pass);
  if (weights.length === 0) {
    console.warn(
      `Tensorloom: the model '${network.name}' has no trainable weights. What counts is whether a layer is frozen now, and not at compile()`,
    );
    return results;
  }
  const gradients = tape.gradient(pass.objective, variables, {
    outputGradients: lossScale?.scale.read(),
  });
  const reached = weights.filter((_, i) => gradients[i]);
  if (reached.length === 0) {
    throw new OpError('FAILED_PRECONDITION', 'The loss depends on none of the trainable weights');
  }
  update(
    recipe,
    reached,
    gradients.filter((each) => each !== null),
  );
  return results;
}
