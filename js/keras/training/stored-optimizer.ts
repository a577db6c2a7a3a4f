// An optimizer's settings as Keras 3, Keras 2 and TensorFlow.js store them.

import { invalidArgument, OpError } from '../../base/errors.js';
import type { Optimizer, OptimizerOptions } from '../../optimizers/optimizer.js';
import * as schedules from '../../optimizers/schedules.js';
import type { Schedule, ScheduleRecipe } from '../../optimizers/schedules.js';
import {
  camelCase,
  isSerialized,
  mapKeys,
  type Serialized,
  type StoredConfig,
} from '../engine/config.js';
import { storedAs } from '../parts/makers.js';
import { makeOptimizer, optimizerClasses } from './compiled.js';

/** Python tells `1.0` from `1`, and Keras refuses the second for some settings. */
export const asFloat = (value: unknown) =>
  Number.isInteger(value) ? { class_name: '__float__', config: { value } } : value;

// Ours, for those whose names differ by more than their case.
const KERAS_KEYS: Record<string, string> = {
  beta1: 'beta_1',
  beta2: 'beta_2',
  clipNorm: 'clipnorm',
  clipValue: 'clipvalue',
  globalClipNorm: 'global_clipnorm',
};

export function classNameOf(optimizer: Optimizer): string {
  const [className] = optimizerClasses().find(([, type]) => optimizer instanceof type) ?? [];
  if (className) return className;
  throw invalidArgument(`Keras has no optimizer like '${optimizer.name}'`);
}

/** None for a fixed rate, or for a function that Keras does not have. */
export const scheduleOf = ({ options }: Optimizer): ScheduleRecipe | undefined =>
  Object(options.learningRate).recipe;

function storeSchedule([className, settings]: ScheduleRecipe): Serialized {
  const floats = Object.entries(settings).map(([key, value]) => {
    if (/Steps$|^boundaries$/.test(key)) return [key, value];
    return [key, Array.isArray(value) ? value.map(asFloat) : asFloat(value)];
  });
  return storedAs('optimizers.schedules', className, Object.fromEntries(floats));
}

export function storeOptimizer(optimizer: Optimizer): Serialized {
  const { lazy: _, weightDecay, ...settings } = optimizer.options;
  const schedule = scheduleOf(optimizer);
  const className = classNameOf(optimizer);
  // Keras's AdamW needs a decay, and the others skip the work only for none.
  const all = { ...settings, weightDecay: weightDecay || (className === 'AdamW' ? 0 : null) };
  const entries = Object.entries(all).map(([key, value]) => [
    KERAS_KEYS[key] ?? key,
    asFloat(value),
  ]);
  return storedAs('optimizers', className, {
    ...Object.fromEntries(entries),
    name: optimizer.name,
    learningRate: schedule ? storeSchedule(schedule) : asFloat(optimizer.learningRate),
  });
}

const withoutNulls = (config: unknown): StoredConfig =>
  Object.fromEntries(Object.entries(Object(config)).filter(([, value]) => value !== null));

function reviveSchedule({ class_name, config }: Serialized): Schedule {
  const {
    name: _,
    initialLearningRate: rate,
    decaySteps,
    decayRate,
    firstDecaySteps,
    boundaries,
    values,
    ...options
  } = mapKeys(withoutNulls(config), camelCase) as Record<string, never>;
  switch (class_name) {
    case 'ExponentialDecay':
      return schedules.exponentialDecay(rate, decaySteps, decayRate, options);
    case 'InverseTimeDecay':
      return schedules.inverseTimeDecay(rate, decaySteps, decayRate, options);
    case 'PolynomialDecay':
      return schedules.polynomialDecay(rate, decaySteps, options);
    case 'CosineDecay':
      return schedules.cosineDecay(rate, decaySteps, options);
    case 'CosineDecayRestarts':
      return schedules.cosineDecayRestarts(rate, firstDecaySteps, options);
    case 'PiecewiseConstantDecay':
      return schedules.piecewiseConstantDecay(boundaries, values);
  }
  throw invalidArgument(`Unknown learning rate schedule '${class_name}'`);
}

// These change no result, or belong to a feature that is off.
const IDLE_KEYS = [
  'name',
  'jitCompile',
  'isLegacyOptimizer',
  'emaMomentum',
  'emaOverwriteFrequency',
  'lossScaleFactor',
  'scheduleDecay',
];

/** Keras 2 puts `Custom>` before its own newer classes. */
export const bareClassName = ({ class_name }: Serialized) =>
  class_name.replace(/^(Custom|keras[\w.]*)>/, '');

export function reviveOptimizer(stored: Serialized): Optimizer {
  const className = bareClassName(stored);
  const ourKey = (key: string) =>
    Object.keys(KERAS_KEYS).find((ours) => KERAS_KEYS[ours] === key) ?? camelCase(key);
  const settings = mapKeys(withoutNulls(stored.config), ourKey);
  for (const key of IDLE_KEYS) delete settings[key];
  const {
    lr,
    learningRate = lr,
    decay,
    useEma,
    gradientAccumulationSteps,
    useNesterov,
    ...options
  } = settings;
  if (useEma || gradientAccumulationSteps) {
    throw new OpError(
      'UNIMPLEMENTED',
      `The optimizer's ${useEma ? 'use_ema' : 'gradient_accumulation_steps'} is not supported`,
    );
  }
  options.learningRate = isSerialized(learningRate) ? reviveSchedule(learningRate) : learningRate;
  // These two are TensorFlow.js's.
  if (className === 'Momentum')
    return makeOptimizer('SGD', { ...options, nesterov: useNesterov } as OptimizerOptions);
  if (className === 'RMSProp') options.rho = decay;
  else if (decay)
    options.learningRate = schedules.inverseTimeDecay(learningRate as number, 1, decay as number);
  return makeOptimizer(className, options);
}
