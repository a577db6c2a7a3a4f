// What a file holds of a compiled model: the arguments of `compile`, and the optimizer's variables.

import { invalidArgument, OpError } from '../../base/errors.js';
import { eagerly } from '../../values/lifetime.js';
import type { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import {
  camelCase,
  isSerialized,
  mapKeys,
  type Dialect,
  type Serialized,
  type StoredArray,
  type StoredConfig,
} from '../engine/config.js';
import { mapItems, parseJson, withPlainTuples } from '../files/stored-json.js';
import { areSameItems, isPlainObject } from '../../trace/nest.js';
import type { Network } from '../engine/network.js';
import type { KerasModel } from '../model/keras-model.js';
import { storedAs } from '../parts/makers.js';
import { savedTrainableWeights } from '../saving/network-config.js';
import { Compiled, type CompileOptions } from './compiled.js';
import type { LossScaleSettings } from './loss-scale.js';
import { lossOf, type Loss, type LossFunction } from './losses/loss.js';
import type { Metric } from './metrics/metric.js';
import { getLoss, getMetric } from './objectives.js';
import type { Recipe } from './step.js';
import { asFloat, bareClassName, reviveOptimizer, storeOptimizer } from './stored-optimizer.js';
import { readScale, readSlots, writeSlots } from './stored-slots.js';

/** What a compiled model adds to its file. */
export interface TrainingState {
  readonly compileConfig: StoredConfig;
  /** In Keras 3's order, by the path of their group. */
  readonly optimizerValues: Readonly<Record<string, readonly Tensor[]>>;
}

const warn = (message: string) => console.warn(`Tensorloom: ${message}`);

/** One in JavaScript is only named. Keras opens that, and asks for it once the model is trained. */
function storeLoss(loss: Loss | undefined): unknown {
  return loss ? (loss.serialize?.() ?? `Custom>${loss.name}`) : null;
}

/** Keras refuses an integer for these settings. */
function withFloats(stored: unknown): unknown {
  const copy = mapItems(stored, withFloats);
  if (!isSerialized(copy) || !isPlainObject(copy.config)) return copy;
  for (const key of ['beta', 'threshold', 'learning_rate']) {
    if (key in copy.config) copy.config[key] = asFloat(copy.config[key]);
  }
  return copy;
}

function storeMetric({ name, serialize }: Metric): unknown[] {
  const stored = serialize?.();
  if (!stored) warn(`the metric '${name}' is left out of the file, since Keras does not have it`);
  return stored ? [withFloats(stored)] : [];
}

function compileConfigOf({ optimizer, objectives, lossScale }: Recipe): StoredConfig {
  const eachOutput = (items: unknown[]) => (items.length === 1 ? items[0] : items);
  const metricsOf = (key: 'metrics' | 'weightedMetrics') => {
    const lists = objectives.map((each) => each[key].flatMap(storeMetric));
    return lists.flat().length > 0 ? eachOutput(lists) : null;
  };
  const innerOptimizer = storeOptimizer(optimizer);
  const scaled =
    lossScale &&
    storedAs('optimizers', 'LossScaleOptimizer', { innerOptimizer, ...lossScale.settings });
  const isWeighted = objectives.some(({ lossWeight }) => lossWeight !== 1);
  return {
    optimizer: scaled ?? innerOptimizer,
    loss: objectives.some(({ loss }) => loss)
      ? eachOutput(objectives.map(({ loss }) => storeLoss(loss)))
      : null,
    loss_weights: isWeighted
      ? eachOutput(objectives.map(({ lossWeight }) => asFloat(lossWeight)))
      : null,
    metrics: metricsOf('metrics'),
    weighted_metrics: metricsOf('weightedMetrics'),
    run_eagerly: false,
    steps_per_execution: 1,
    jit_compile: 'auto',
  };
}

/** Nothing if the model is not compiled. Call it eagerly, inside a `tidy`. */
export function trainingStateOf({ trainer, network }: KerasModel): TrainingState | undefined {
  const recipe = trainer.compiled?.stepper.recipe;
  try {
    return recipe ? stateOfRecipe(recipe, network) : trainer.stored?.asItWas();
  } catch (error) {
    if (!(error instanceof OpError)) throw error;
    warn(`the model is saved without its optimizer and losses. ${error.message}`);
    return undefined;
  }
}

function stateOfRecipe(recipe: Recipe, network: Network): TrainingState {
  const compileConfig = compileConfigOf(recipe);
  const { optimizer, lossScale } = recipe;
  const values = readSlots(optimizer, savedTrainableWeights(network));
  if (!lossScale) return { compileConfig, optimizerValues: { 'optimizer/': values } };
  // Keras stores the wrapped optimizer's variables twice.
  const wrapped = {
    'optimizer/': [...readScale(lossScale), ...values],
    'optimizer/inner_optimizer/': values,
  };
  return { compileConfig, optimizerValues: wrapped };
}

/** What a file has for training. None of it is read unless the model is trained. */
export interface StoredTraining {
  /** Its `compile_config` or `training_config`, or the JSON of one. */
  config: unknown;
  optimizerArrays: Iterable<StoredArray>;
  dialect: Dialect;
  /** A loss or a metric that Keras lacks is a function in it. */
  customObjects?: Readonly<Record<string, unknown>>;
}

/** A copy of the arrays and objects around losses or metrics, with each of those replaced. */
function mapParts(stored: unknown, replace: (item: string | Serialized) => unknown): unknown {
  if (isSerialized(stored) || typeof stored === 'string') return replace(stored);
  return mapItems(stored, (item) => mapParts(item, replace));
}

/** What a stored function or wrapper comes to: a name, a function from `customObjects`, or a class. */
function unwrap(
  item: string | Serialized,
  customObjects: StoredTraining['customObjects'] = {},
): unknown {
  if (isSerialized(item) && item.class_name === 'function')
    return unwrap(String(item.config), customObjects);
  if (
    isSerialized(item) &&
    /^(MeanMetric|LossFunction)Wrapper$/.test(item.class_name) &&
    item.config?.fn
  ) {
    return unwrap(item.config.fn as string | Serialized, customObjects);
  }
  const name = isSerialized(item) ? item.class_name : item;
  const found = [name, name.replace(/^.*>/, '')].find((key) => Object.hasOwn(customObjects, key));
  return found === undefined ? item : customObjects[found];
}

function optionsIn(
  config: StoredConfig,
  { dialect, customObjects }: StoredTraining,
  numOutputs: number,
): CompileOptions {
  const nameOf = (item: string | Serialized) =>
    isSerialized(item) ? (item.config?.name as string | undefined) : item;
  const loss = (item: string | Serialized) => {
    const own = unwrap(item, customObjects);
    if (typeof own === 'function' && !('formula' in own))
      return lossOf(own as LossFunction, { name: nameOf(item) });
    if (!isSerialized(own)) return getLoss(own);
    // Keras 2's word for the default, and its word for none.
    const { reduction = 'auto' } = own.config ?? {};
    const known = reduction === 'auto' ? undefined : (reduction ?? 'none');
    return getLoss({ ...own, config: { ...own.config, reduction: known } });
  };
  const metrics = (stored: unknown) => {
    const all = mapParts(stored, (item) => getMetric(unwrap(item, customObjects), nameOf(item)));
    // Only Keras 3 takes a flat list to have an item for each output.
    const isShared = dialect !== 'keras3' && Array.isArray(all) && !all.some(Array.isArray);
    return isShared ? Array(numOutputs).fill(all) : all;
  };
  return {
    loss: mapParts(config.loss, loss),
    lossWeights: config.loss_weights,
    metrics: metrics(config.metrics),
    weightedMetrics: metrics(config.weighted_metrics),
  } as CompileOptions;
}

function revive(
  { network }: KerasModel,
  weights: readonly Variable[],
  stored: StoredTraining,
): Compiled {
  const config = Object(
    withPlainTuples(typeof stored.config === 'string' ? parseJson(stored.config) : stored.config),
  ) as StoredConfig;
  const options = optionsIn(config, stored, network.knownWiring?.flatOutputs.length ?? 1);
  const given = config.optimizer ?? config.optimizer_config;
  let own = isSerialized(given) ? given : { class_name: String(given), config: {} };
  let scaling: LossScaleSettings | undefined;
  if (bareClassName(own).startsWith('LossScaleOptimizer')) {
    const { innerOptimizer, initialScale, dynamicGrowthSteps } = mapKeys(
      Object(own.config),
      camelCase,
    );
    if (!isSerialized(innerOptimizer))
      throw invalidArgument('The LossScaleOptimizer holds no optimizer');
    scaling = {
      initialScale: initialScale ?? undefined,
      dynamicGrowthSteps: dynamicGrowthSteps ?? undefined,
    } as LossScaleSettings;
    own = innerOptimizer;
  }
  const optimizer = reviveOptimizer(own);
  let compiled: Compiled | undefined;
  try {
    compiled = Object.assign(new Compiled(network, { ...options, optimizer }, scaling), {
      ownsOptimizer: true,
    });
    const hasRate = stored.dialect === 'keras3';
    // Keras 2's newer optimizers have this setting, and only they are ever stored as a name.
    const isBySlot = !hasRate && isSerialized(given) && !('jit_compile' in Object(own.config));
    const layout = { hasRate, isBySlot, sumsGradients: own.class_name === 'Momentum' };
    const { lossScale } = network.knownWiring ? compiled.stepper.recipe : {};
    if (
      !eagerly(() => writeSlots(optimizer, weights, [...stored.optimizerArrays], layout, lossScale))
    ) {
      warn(
        "the optimizer's state in the file does not fit the trainable weights, so it starts afresh",
      );
    }
    return compiled;
  } catch (error) {
    (compiled ?? optimizer).dispose();
    throw error;
  }
}

/** What we cannot use, such as a custom loss, Keras still can. */
function passOn(stored: StoredTraining, trainsTheSame: boolean): TrainingState {
  const compileConfig = withFloats(Object(stored.config)) as StoredConfig;
  const { optimizer } = compileConfig;
  const isPlain = isSerialized(optimizer) && !optimizer.class_name.startsWith('LossScale');
  if (stored.dialect !== 'keras3' || !isPlain || !trainsTheSame) {
    throw invalidArgument('Those of its file can be neither used nor passed on');
  }
  // The step count comes first.
  const values = [...stored.optimizerArrays].map((each, i) => each.read(i ? 'float32' : 'int64'));
  return { compileConfig, optimizerValues: { 'optimizer/': values } };
}

/** Has a loaded model compile itself as its file says, once that is needed. */
export function restoreTraining(model: KerasModel, stored: StoredTraining): void {
  // The slots are for those that are trainable now.
  const { trainableWeights } = model;
  model.trainer.stored = {
    revive: () => revive(model, trainableWeights, stored),
    asItWas: () => passOn(stored, areSameItems(model.trainableWeights, trainableWeights)),
  };
}
