// Initializers by Keras's names, and as its files store them.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { broadcastTo } from '../../ops/layout.js';
import { tidy } from '../../values/lifetime.js';
import { toTensor, type Operand } from '../../values/operand.js';
import { settingsOf } from '../../variables/initializer-settings.js';
import * as made from '../../variables/initializers.js';
import type { Initializer } from '../../variables/initializers.js';
import { camelCase, instanceName, isSerialized, snakeCase } from '../engine/config.js';
import type { Serialized, StoredConfig } from '../engine/config.js';

/** A name such as `'he_normal'`, a function, or an initializer as a file has it. */
export type InitializerOption = string | Initializer | Serialized;

function constant({ value = 0 }: { value?: unknown }): Initializer {
  const plain = (isSerialized(value) ? value.config.value : value) as Operand;
  return (shape, { dtype = 'float32' } = {}) =>
    tidy(() => broadcastTo(toTensor(plain, dtype, 'The value of Constant'), [...shape]));
}

const SCALING_KEYS = ['seed', 'input_axes', 'output_axes'];

const scaled = (scale: number, mode: string, distribution: string) =>
  [
    (given: object) => made.varianceScaling({ scale, mode, distribution, ...given } as object),
    SCALING_KEYS,
  ] as const;

/** By class: how to make it, and the settings that Keras 3 takes. */
const CLASSES: Record<string, readonly [(settings: object) => Initializer, string[]]> = {
  Zeros: [made.zeros, []],
  Ones: [made.ones, []],
  Constant: [constant, ['value']],
  Identity: [made.identity, ['gain']],
  Orthogonal: [made.orthogonal, ['gain', 'seed']],
  RandomUniform: [made.randomUniform, ['minval', 'maxval', 'seed']],
  RandomNormal: [made.randomNormal, ['mean', 'stddev', 'seed']],
  TruncatedNormal: [made.truncatedNormal, ['mean', 'stddev', 'seed']],
  VarianceScaling: [made.varianceScaling, ['scale', 'mode', 'distribution', ...SCALING_KEYS]],
  GlorotUniform: scaled(1, 'fanAvg', 'uniform'),
  GlorotNormal: scaled(1, 'fanAvg', 'truncatedNormal'),
  HeUniform: scaled(2, 'fanIn', 'uniform'),
  HeNormal: scaled(2, 'fanIn', 'truncatedNormal'),
  LecunUniform: scaled(1, 'fanIn', 'uniform'),
  LecunNormal: scaled(1, 'fanIn', 'truncatedNormal'),
};

function classNamed(name: string): string | undefined {
  const plain = instanceName(name)
    .replace(/_(initializer|v2)$/, '')
    .replace(/^(uniform|normal)$/, 'random_$1')
    .replace(/^(zero|one)$/, '$1s');
  return Object.keys(CLASSES).find((each) => instanceName(each) === plain);
}

/** As Keras 3 stores it, or `undefined` for one that Keras does not have. */
export function serializeInitializer(option: unknown): Serialized | undefined {
  const { className, settings } = isSerialized(option)
    ? { className: option.class_name, settings: option.config }
    : (typeof option === 'function' && settingsOf(option)) || { className: option, settings: {} };
  const class_name = typeof className === 'string' && classNamed(className);
  if (!class_name) return undefined;
  const config: StoredConfig = {};
  for (const [key, value] of Object.entries(settings ?? {})) {
    // Older versions also store a dtype.
    if (value === undefined || !CLASSES[class_name][1].includes(snakeCase(key))) continue;
    config[snakeCase(key)] = typeof value === 'string' ? snakeCase(value) : value;
  }
  if (config.distribution === 'normal') config.distribution = 'truncated_normal';
  return { module: 'keras.initializers', class_name, config, registered_name: null };
}

export function getInitializer(option: InitializerOption): Initializer {
  if (typeof option === 'function') return option;
  const stored = serializeInitializer(option);
  if (!stored) {
    const name = describeValue(isSerialized(option) ? option.class_name : option);
    const known = Object.keys(CLASSES).map(instanceName).join(', ');
    throw invalidArgument(`Unknown initializer ${name}. There are ${known}`);
  }
  const settings = Object.entries(stored.config)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => [camelCase(key), typeof value === 'string' ? camelCase(value) : value]);
  return CLASSES[stored.class_name][0](Object.fromEntries(settings));
}

/** Tells one that scales by a kernel's inputs and outputs which axes those are, unless it knows. */
export function withFanAxes(
  option: InitializerOption,
  input_axes: number[],
  output_axes: number[],
): InitializerOption {
  const stored = serializeInitializer(option);
  if (!stored || !CLASSES[stored.class_name][1].includes('input_axes')) return option;
  if (stored.config.input_axes && stored.config.output_axes) return option;
  return { ...stored, config: { ...stored.config, input_axes, output_axes } };
}
