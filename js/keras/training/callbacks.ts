// `tl.keras.callbacks`

import { describeValue, invalidArgument, requireFunction } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { requireSettings } from '../../base/settings.js';
import { dispose, keep, eagerly } from '../../values/lifetime.js';
import type { Tensor } from '../../values/tensor.js';
import { requireCounts } from '../parts/makers.js';
import type { Callback } from './hooks.js';
import { Monitor, MONITOR_KEYS, type MonitorOptions } from './monitor.js';

export { Callback } from './hooks.js';

/** A function that makes a callback. `new` is optional. */
export interface CallbackMaker<Args extends unknown[], Made = Callback> {
  (...args: Args): Made;
  new (...args: Args): Made;
}

// A `function` that returns an object gives it to `new` too.
const newable = <Args extends unknown[], Made>(make: (...args: Args) => Made) =>
  function (...args: Args) {
    return make(...args);
  } as CallbackMaker<Args, Made>;

/** The options of `earlyStopping`. */
export interface EarlyStoppingOptions extends MonitorOptions {
  /** How many epochs without a better value end the training. By default, the first does. */
  patience?: number;
  /** A value that an epoch must beat to count as better. */
  baseline?: number;
  /** Whether the model ends with the weights of its best epoch. */
  restoreBestWeights?: boolean;
  /** The epochs before this one are not looked at. */
  startFromEpoch?: number;
}

/** Ends the training when a value has stopped getting better. */
export const earlyStopping = newable((options: EarlyStoppingOptions = {}) => {
  checkOptions(
    'earlyStopping()',
    options,
    ...MONITOR_KEYS,
    'patience',
    'baseline',
    'restoreBestWeights',
    'startFromEpoch',
  );
  const { patience = 0, baseline, restoreBestWeights, startFromEpoch = 0 } = options;
  requireCounts(0, { patience, startFromEpoch });
  const monitor = new Monitor(options);
  let numWaited = 0;
  let bestWeights: Tensor[] | undefined;
  const forget = () => void (dispose(bestWeights), (bestWeights = undefined));
  const callback: Callback & { stoppedEpoch: number; bestEpoch: number } = {
    stoppedEpoch: 0,
    bestEpoch: 0,
    onTrainBegin() {
      monitor.reset();
      numWaited = callback.stoppedEpoch = callback.bestEpoch = 0;
    },
    onEpochEnd(epoch, logs, model) {
      const isBest = epoch < startFromEpoch ? undefined : monitor.isBest(logs, model);
      if (isBest === undefined) return;
      numWaited = isBest && monitor.beats(baseline) ? 0 : numWaited + 1;
      if (isBest) {
        callback.bestEpoch = epoch;
        forget();
        if (restoreBestWeights) bestWeights = keep(eagerly(() => model.getWeights()));
      } else if (numWaited >= patience && epoch > 0) {
        callback.stoppedEpoch = epoch;
        model.stopTraining = true;
        monitor.say(
          `Stopping early after epoch ${epoch + 1}. The best was ${callback.bestEpoch + 1}`,
        );
      }
    },
    onTrainEnd(_, model) {
      if (bestWeights) eagerly(() => model.setWeights(bestWeights!));
      forget();
    },
    onTrainError: forget,
  };
  return callback;
});

/** The options of `reduceLROnPlateau`. `minDelta` is 0.0001 by default. */
export interface ReduceLROnPlateauOptions extends MonitorOptions {
  /** What the rate is multiplied by. By default, 0.1. */
  factor?: number;
  /** How many epochs without a better value lower the rate. By default, 10. */
  patience?: number;
  /** How many epochs after that do not count. */
  cooldown?: number;
  minLr?: number;
}

/** Lowers the learning rate when a value has stopped getting better. */
export const reduceLROnPlateau = newable((options: ReduceLROnPlateauOptions = {}): Callback => {
  checkOptions(
    'reduceLROnPlateau()',
    options,
    ...MONITOR_KEYS,
    'factor',
    'patience',
    'cooldown',
    'minLr',
  );
  const { factor = 0.1, patience = 10, cooldown = 0, minLr = 0, minDelta = 1e-4 } = options;
  requireSettings('in [0, 1)', { factor });
  requireSettings('at least 0', { minLr });
  requireCounts(0, { patience, cooldown });
  const monitor = new Monitor({ ...options, minDelta });
  let [numWaited, numToCool] = [0, 0];
  return {
    onTrainBegin() {
      monitor.reset();
      numWaited = numToCool = 0;
    },
    onEpochEnd(epoch, logs, model) {
      const optimizer = model.optimizer!;
      const rate = (logs.learning_rate = optimizer.learningRate);
      const isBest = monitor.isBest(logs, model);
      if (isBest === undefined) return;
      if (isBest || numToCool > 0) numWaited = 0;
      numToCool = Math.max(numToCool - 1, 0);
      if (isBest || numToCool > 0 || ++numWaited < patience || rate <= Math.fround(minLr)) return;
      optimizer.learningRate = Math.max(rate * factor, minLr);
      [numWaited, numToCool] = [0, cooldown];
      monitor.say(`After epoch ${epoch + 1}, the learning rate is ${optimizer.learningRate}`);
    },
  };
});

/** Sets the learning rate before each epoch, to what `schedule` gives for its number and the rate so far. */
export const learningRateScheduler = newable(
  (schedule: (epoch: number, rate: number) => number): Callback => {
    requireFunction(schedule, 'learningRateScheduler');
    return {
      onEpochBegin: (epoch, _, { optimizer }) =>
        (optimizer!.learningRate = schedule(epoch, optimizer!.learningRate)),
      onEpochEnd: (_, logs, { optimizer }) => (logs.learning_rate = optimizer!.learningRate),
    };
  },
);

/** Ends the training when the loss is not finite. */
export const terminateOnNaN = newable((): Callback => ({
  onBatchEnd: (_, { loss }, model) => (model.stopTraining ||= !Number.isFinite(loss)),
}));

/** The options of `modelCheckpoint`. */
export interface ModelCheckpointOptions extends MonitorOptions {
  /** Whether only an epoch that is the best so far is saved. */
  saveBestOnly?: boolean;
}

/** Saves the model after each epoch. `{epoch}` in the path stands for its number, from 1. */
export const modelCheckpoint = newable(
  (path: string, options: ModelCheckpointOptions = {}): Callback => {
    const { saveBestOnly } = checkOptions(
      'modelCheckpoint()',
      options,
      ...MONITOR_KEYS,
      'saveBestOnly',
    );
    if (typeof path !== 'string') {
      throw invalidArgument(`modelCheckpoint() needs a path, but is given ${describeValue(path)}`);
    }
    const monitor = new Monitor(options);
    return {
      async onEpochEnd(epoch, logs, model) {
        if (saveBestOnly && !monitor.isBest(logs, model)) return;
        const destination = path.replaceAll('{epoch}', String(epoch + 1));
        await model.save(destination);
        monitor.say(`Saved ${destination}`);
      },
    };
  },
);

export {
  earlyStopping as EarlyStopping,
  reduceLROnPlateau as ReduceLROnPlateau,
  learningRateScheduler as LearningRateScheduler,
  terminateOnNaN as TerminateOnNaN,
  modelCheckpoint as ModelCheckpoint,
};
