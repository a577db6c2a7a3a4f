// `tl.keras.ops`: the table of Keras's ops, as functions.

import { invalidArgument } from '../../../base/errors.js';
import { parseSlice } from '../../../base/slice-spec.js';
import { identity } from '../../../ops/shape.js';
import { isPlainObject } from '../../../trace/nest.js';
import { tidy } from '../../../values/lifetime.js';
import type { Operand } from '../../../values/operand.js';
import { Tensor } from '../../../values/tensor.js';
import type { KerasTensor } from '../../engine/keras-tensor.js';
import { instancesIn, mapInstances } from '../../engine/nested.js';
import { namesOf, type Arguments, type Definition } from './definition.js';
import { applyKerasOp } from './keras-operation.js';
import { keyOf } from './keras/indexing.js';
import { listKerasOps, type KerasOp, type KerasOps } from './keras/table.js';

/** The functions that are not named after their classes. `null` is a class that has none. */
const RENAMED = {
  AllClose: 'allclose',
  BatchNorm: 'batchNormalization',
  CDist: 'cdist',
  FFT: 'fft',
  FFT2: 'fft2',
  HSVToRGB: 'hsvToRgb',
  IFFT2: 'ifft2',
  IRFFT: 'irfft',
  IsIn: 'isin',
  LayerNorm: 'layerNormalization',
  PSNR: 'psnr',
  ReLU: null,
  RFFT: 'rfft',
  RGBToGrayscale: 'rgbToGrayscale',
  RGBToHSV: 'rgbToHsv',
  RMSNorm: 'rmsNormalization',
  SearchSorted: 'searchsorted',
  STFT: 'stft',
} as const;

type Renamed = typeof RENAMED;
type FunctionName<Class> = Class extends keyof Renamed
  ? NonNullable<Renamed[Class]>
  : Uncapitalize<Class & string>;

type Constant = Operand | null | undefined | readonly Constant[] | Record<string, Operand | null>;
type Given = Constant | KerasTensor | readonly Given[] | { [option: string]: Given };

/** Gives tensors for tensors, and stand-ins if one of its arguments is a stand-in. */
export interface OpFunction<IsList = false> {
  (...args: Constant[]): IsList extends true ? Tensor[] : Tensor;
  (...args: Given[]): IsList extends true ? KerasTensor[] : KerasTensor;
}

/** The type of {@link ops}. */
export type Ops = {
  readonly [Class in keyof KerasOps as FunctionName<Class>]: OpFunction<
    KerasOps[Class] extends Definition<Tensor[]> ? true : false
  >;
};

/** Required arguments go by position, and the others in an object that comes last. */
function nameArguments(op: KerasOp, caller: string, args: unknown[]): Arguments {
  const { inputs, settings } = op;
  const options = isPlainObject(args.at(-1)) ? (args.pop() as Arguments) : {};
  const required = Object.keys(settings).filter((key) => settings[key] === undefined);
  const byKind = (...kinds: string[]) =>
    inputs.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);
  const names = [...byKind('tensor', 'asGiven'), ...required, ...byKind('optional')];
  const named = Object.fromEntries(args.splice(0, names.length).map((each, i) => [names[i], each]));
  if (inputs[0].kind === 'rest') named[inputs[0].name] = args.splice(0);
  const known = [...namesOf(op), 'name'];
  const stray =
    byKind('keywords').length === 0 && Object.keys(options).find((key) => !known.includes(key));
  if (args.length === 0 && !stray) return { ...named, ...options };
  const optional = known.filter((key) => !names.includes(key));
  throw invalidArgument(`${caller} takes (${[...names, `{ ${optional.join(', ')} }`].join(', ')})`);
}

const asFunction =
  (op: KerasOp, caller: string) =>
  (...args: unknown[]) => {
    const { name, ...given } = nameArguments(op, caller, args);
    if (typeof given.key === 'string') given.key = keyOf(parseSlice(given.key));
    const inputs = instancesIn(Tensor, given);
    // The caller may dispose of a result without losing an input.
    const distinct = (x: Tensor) => (inputs.includes(x) ? identity(x) : x);
    return tidy(() => mapInstances(Tensor, applyKerasOp(op, given, name as string), distinct));
  };

function listFunctions(): [string, unknown][] {
  return listKerasOps().flatMap((op) => {
    const { className } = op;
    const name = Object.hasOwn(RENAMED, className)
      ? RENAMED[className as keyof Renamed]
      : className[0].toLowerCase() + className.slice(1);
    return name ? [[name, asFunction(op, `ops.${name}`)]] : [];
  });
}

/**
 * The functions of Keras 3's `keras.ops`, in camel case, with its rules for mixed dtypes. On
 * stand-ins they become steps of a functional model, which a `.keras` file can hold.
 *
 * @example
 * const { ops } = tl.keras;
 * const x = tl.keras.input({ shape: [8, 4] });
 * const y = ops.subtract(ops.getItem(x, ':, -1'), ops.mean(x, { axis: 1 }));
 */
export const ops = Object.fromEntries(listFunctions()) as unknown as Ops;
