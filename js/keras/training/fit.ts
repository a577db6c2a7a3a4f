// `fit` and `evaluate`: from their options to epochs of batches.

import { hasCode, invalidArgument } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { requireSettings, requireChoice } from '../../base/settings.js';
import type { KerasModel } from '../model/keras-model.js';
import { keysOf } from '../model/lowered.js';
import { requireCounts } from '../parts/makers.js';
import { isBatchSource, partsOf, type Batch, type BatchSource, type Epochs } from './batches.js';
import { tableOf, type ClassWeight } from './classes.js';
import type { Data, Examples } from './examples.js';
import { bringToCpu, Job, type JobOptions } from './job.js';
import { isByName } from './ports.js';
import type { Mode } from './stepper.js';
import { Tally, type Logs } from './tally.js';

/** The options of `fit`. */
export interface FitOptions extends JobOptions {
  /** The number of the epoch to stop before. By default, 1. */
  epochs?: number;
  /** The number of the first epoch. By default, 0. */
  initialEpoch?: number;
  /** Whether each epoch has the examples in a new order, as by default. An iterable keeps its own. */
  shuffle?: boolean;
  /** Each epoch then goes on in the data where the one before stopped. */
  stepsPerEpoch?: number;
  /** A weight for each example, or for each step of each. */
  sampleWeight?: Data;
  classWeight?: ClassWeight;
  /** The share of the examples, from their end, that is kept for validation. */
  validationSplit?: number;
  /** `[x, y]`, `[x, y, sampleWeight]`, or batches. */
  validationData?: Batch | BatchSource;
  validationBatchSize?: number;
  validationSteps?: number;
  /** Validates after every so many epochs, or after those in an array, which counts from 1. */
  validationFreq?: number | readonly number[];
}

/** What `fit` gives. */
export interface History {
  /** The numbers of the epochs that were run. */
  epoch: number[];
  /** Each key of the logs, such as `val_accuracy`, with its value after each epoch. */
  history: { loss: number[]; [key: string]: number[] };
}

/** The options of `evaluate`. */
export interface EvaluateOptions extends JobOptions {
  sampleWeight?: Data;
  /** The most batches to take. */
  steps?: number;
  /** The result always has its keys. */
  returnDict?: true;
}

/** Logs that can also be taken apart as an array, `[loss, accuracy]`. As a number, it is the loss. */
export type Scores = Logs & Iterable<number>;

export function asScores(logs: Logs): Scores {
  return Object.defineProperties(logs as Scores, {
    [Symbol.iterator]: { value: () => Object.values(logs).values() },
    valueOf: { value: () => logs.loss },
  });
}

const SHARED_KEYS = ['batchSize', 'callbacks', 'signal', 'verbose', 'sampleWeight'] as const;
const FIT_KEYS = [
  ...SHARED_KEYS,
  'epochs',
  'initialEpoch',
  'shuffle',
  'stepsPerEpoch',
  'classWeight',
  'validationSplit',
  'validationData',
  'validationBatchSize',
  'validationSteps',
  'validationFreq',
] as const;
const EVALUATE_KEYS = [...SHARED_KEYS, 'steps', 'returnDict'] as const;

/** Batches hold their own targets, and some models need none, so the options may follow `x` at once. */
function splitArguments<Options extends object>(
  { network }: KerasModel,
  x: unknown,
  y: unknown,
  options: Options | undefined,
  keys: readonly string[],
): [unknown, Options] {
  const outputs = network.knownWiring ? keysOf(network.wiring.outputs) : [];
  const isOption = (key: string) => keys.includes(key) && !outputs.includes(key);
  const areOptions = options === undefined && isByName(y) && Object.keys(y).every(isOption);
  if (!isBatchSource(x) && !areOptions) return [y, options ?? ({} as Options)];
  if (options === undefined || y === undefined || y === null)
    return [undefined, options ?? (y as Options) ?? {}];
  throw invalidArgument('Batches hold their own targets, so there must be no y');
}

function refuseForBatches(options: Record<string, unknown>): void {
  const [key] = Object.entries(options).find(([, value]) => value) ?? [];
  if (key)
    throw invalidArgument(`${key} is for arrays and tensors, and not for an iterable of batches`);
}

function split(job: Job, all: Examples, validationSplit: number): Examples[] {
  const count = Math.floor(all.count * (1 - validationSplit));
  if (count > 0 && count < all.count)
    return [job.hold(all.slice(0, count)), job.hold(all.slice(count))];
  throw invalidArgument(
    `${all.count} examples are too few for a validationSplit of ${validationSplit}`,
  );
}

async function prepare(job: Job, x: unknown, y: unknown, options: FitOptions) {
  const { batchSize, shuffle = true, stepsPerEpoch, sampleWeight, classWeight } = options;
  const {
    validationSplit = 0,
    validationData,
    validationBatchSize = batchSize,
    validationSteps,
  } = options;
  requireCounts(1, { batchSize, stepsPerEpoch, validationBatchSize, validationSteps });
  requireSettings('in [0, 1)', { validationSplit });
  requireChoice('shuffle', shuffle, [true, false]);
  const classWeights = classWeight ? tableOf(classWeight) : undefined;
  let training: Epochs;
  let keptBack: Examples | undefined;
  if (isBatchSource(x)) {
    refuseForBatches({ sampleWeight, validationSplit });
    training = job.epochsFrom(x, stepsPerEpoch, 'x', classWeights);
  } else {
    let examples = await job.read(x, y, sampleWeight);
    if (validationSplit && !validationData)
      [examples, keptBack] = split(job, examples, validationSplit);
    if (classWeights) job.stepperFor().weigh(examples, classWeights);
    training = job.epochsOf(examples, batchSize, shuffle, stepsPerEpoch);
  }
  if (isBatchSource(validationData)) {
    return {
      training,
      validation: job.epochsFrom(validationData, validationSteps, 'validationData'),
    };
  }
  if (validationData)
    keptBack = await job.read(...partsOf(validationData, 'validationData')).catch(inValidation);
  return {
    training,
    validation: keptBack && job.epochsOf(keptBack, validationBatchSize, false, validationSteps),
  };
}

function inValidation(cause: unknown): never {
  if (!hasCode(cause, 'INVALID_ARGUMENT')) throw cause;
  throw invalidArgument(`In validationData: ${cause.message}`, { cause });
}

export async function fit(
  model: KerasModel,
  x: unknown,
  second: unknown,
  third?: FitOptions,
): Promise<History> {
  const [y, options] = splitArguments(model, x, second, third, FIT_KEYS);
  checkOptions('fit()', options, ...FIT_KEYS);
  const { epochs = 1, initialEpoch = 0, validationFreq = 1 } = options;
  requireCounts(0, { epochs, initialEpoch });
  for (const each of [validationFreq].flat()) requireCounts(1, { validationFreq: each });
  const validatesAfter = (count: number) =>
    typeof validationFreq === 'number'
      ? count % validationFreq === 0
      : validationFreq.includes(count);

  using job = new Job(model, options);
  const { hooks, progress } = job;
  const { training, validation } = await prepare(job, x, y, options);
  model.trainer.validates = validation !== undefined;
  training.requireEnoughFor(epochs - initialEpoch);
  validation?.requireEnoughFor(epochs - initialEpoch);
  const result: History = { epoch: [], history: { loss: [] } };
  let logs: Logs | undefined;
  try {
    await hooks.call('onTrainBegin', { epochs, steps: training.numBatches });
    for (let epoch = initialEpoch; epoch < epochs && !model.stopTraining; epoch++) {
      await hooks.call('onEpochBegin', epoch, {});
      progress.begin(`Epoch ${epoch + 1}/${epochs}`, training.numBatches);
      let numSteps: number;
      [logs, numSteps] = await job.runEpoch('train', training, true);
      if (validation && validatesAfter(epoch + 1)) {
        const [scores] = await job.test(validation, false);
        for (const [key, value] of Object.entries(scores)) logs[`val_${key}`] = value;
      }
      progress.end(numSteps, logs);
      await hooks.call('onEpochEnd', epoch, logs);
      result.epoch.push(epoch);
      for (const [key, value] of Object.entries(logs))
        (result.history[key] ??= []).push(value as number);
    }
    await hooks.call('onTrainEnd', logs ?? {});
    return result;
  } catch (error) {
    await hooks.call('onTrainError', error);
    throw error;
  }
}

export async function evaluate(
  model: KerasModel,
  x: unknown,
  second: unknown,
  third?: EvaluateOptions,
): Promise<Scores> {
  const [y, options] = splitArguments(model, x, second, third, EVALUATE_KEYS);
  checkOptions('evaluate()', options, ...EVALUATE_KEYS);
  const { batchSize, sampleWeight, steps } = options;
  requireCounts(1, { batchSize, steps });
  if (isBatchSource(x)) refuseForBatches({ sampleWeight });
  using job = new Job(model, { ...options, verbose: options.verbose ?? 0 });
  const epochs = isBatchSource(x)
    ? job.epochsFrom(x, steps, 'x')
    : job.epochsOf(await job.read(x, y, sampleWeight), batchSize, false, steps);
  job.progress.begin('Evaluation', epochs.numBatches);
  const [logs, numSteps] = await job.test(epochs, true);
  job.progress.end(numSteps, logs);
  return asScores(logs);
}

/** The options of `trainOnBatch` and `testOnBatch`. */
export type BatchOptions = Pick<FitOptions, 'sampleWeight' | 'classWeight'> &
  Pick<EvaluateOptions, 'returnDict'>;

export async function runBatch(
  model: KerasModel,
  mode: Mode,
  x: unknown,
  y: unknown,
  options: BatchOptions,
): Promise<Scores> {
  checkOptions(`${mode}OnBatch()`, options, 'sampleWeight', 'classWeight', 'returnDict');
  const stepper = model.trainer.stepperFor(x);
  using batch = await stepper.read(x, y, options.sampleWeight);
  if (options.classWeight) stepper.weigh(batch, tableOf(options.classWeight));
  await bringToCpu(model);
  const tally = new Tally(stepper.recipe);
  stepper.run(mode, batch, tally);
  return asScores(tally.logs);
}
