// TensorFlow's own ops in a TFLite model: Flex operators, and the two for audio.

import { invalidArgument } from '../../base/errors.js';
import { fromAttrValue } from '../../proto/attr-value.js';
import { decodeMessage } from '../../proto/codec.js';
import { findSignature, lengthAttrOf, listOps, signatureOf } from '../../registry/op-signature.js';
import { applyOp, runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { customBytes, customNumber } from '../file/custom-options.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { scalar } from './nodes.js';

const FLEX = 'Flex';

/** A file has no library for the functions that an op might call. */
export function isRunnableFlex(name: string): boolean {
  const type = name.slice(FLEX.length);
  if (!name.startsWith(FLEX) || type.startsWith('_') || !listOps().includes(type)) return false;
  return !findSignature(type)!.def.attr.some((attr) => attr.type.includes('func'));
}

/** Its options are the op's name and its NodeDef. */
export function flex(call: Call): Tensor[] {
  const { name, customOptions } = call.operator;
  const signature = signatureOf(name.slice(FLEX.length));
  const { attr } = decodeMessage('NodeDef', customBytes(customOptions, 1));
  const attrs = Object.fromEntries(
    Object.entries(attr).flatMap(([key, value]) =>
      key[0] === '_' ? [] : [[key, fromAttrValue(value)]],
    ),
  );
  const left = call.tensors;
  const inputs = signature.def.inputArg.map((arg) => {
    const length = attrs[lengthAttrOf(arg)];
    if (!lengthAttrOf(arg)) return left.shift()!;
    return left.splice(0, Array.isArray(length) ? length.length : Number(length));
  });
  if (left.length > 0) throw invalidArgument(`It has ${left.length} inputs too many`);
  const add = () => applyOp(signature.name, inputs, attrs);
  return signature.def.isStateful ? call.program.state.inOrder(add) : add();
}

const numbersOf = ({ operator }: Call, ...keys: string[]) =>
  Object.fromEntries(keys.map((key) => [key, customNumber(operator.customOptions, key)]));

const spectrogram: Lower = (call) => {
  const attrs = numbersOf(call, 'window_size', 'stride');
  const isSquared = customNumber(call.operator.customOptions, 'magnitude_squared', 0) !== 0;
  return runOp('AudioSpectrogram', call.tensors, { ...attrs, magnitude_squared: isSquared });
};

const mfcc: Lower = (call) => {
  const limits = numbersOf(call, 'upper_frequency_limit', 'lower_frequency_limit');
  const counts = numbersOf(call, 'filterbank_channel_count', 'dct_coefficient_count');
  return runOp('Mfcc', [call.tensor(0), scalar(call.tensor(1))], { ...limits, ...counts });
};

export const AUDIO: Operators = { AudioSpectrogram: spectrogram, Mfcc: mfcc };
