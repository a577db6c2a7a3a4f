// The activation that many operators have among their options.

import type { Tensor } from '../../values/tensor.js';
import { unsupported, type FileTensor } from '../file/model-file.js';
import { levelAttrs } from './levels.js';
import { clamp, op } from './nodes.js';

export interface Activation {
  apply(x: Tensor): Tensor;
  /** If it only clamps. */
  readonly range?: readonly [number, number];
  /** What the ops for dynamic range call it, if they have it. */
  readonly fusedName?: string;
}

const ACTIVATIONS: readonly Activation[] = [
  { apply: (x) => x, range: [-Infinity, Infinity], fusedName: 'None' },
  { apply: (x) => op('Relu', x), range: [0, Infinity], fusedName: 'Relu' },
  { apply: (x) => clamp(x, -1, 1), range: [-1, 1] },
  { apply: (x) => op('Relu6', x), range: [0, 6], fusedName: 'Relu6' },
  { apply: (x) => op('Tanh', x) },
];

export function activationOf(code: number): Activation {
  if (code in ACTIVATIONS) return ACTIVATIONS[code];
  throw unsupported(`The fused activation ${code === ACTIVATIONS.length ? 'SIGN_BIT' : code}`);
}

/** The attributes for an integer op's output, with an activation that only clamps. */
export function outputAttrs(output: FileTensor, { range }: Activation) {
  const { scales, zeroPoints } = output.quantization!;
  const [least, most] = output.dtype === 'int8' ? [-128, 127] : [0, 255];
  const levelOf = (x: number) => {
    const steps = Math.sign(x) * Math.round(Math.abs(Math.fround(x / scales[0])));
    return Math.min(Math.max(zeroPoints[0] + steps, least), most);
  };
  const [lowest, highest] = range!.map(levelOf);
  return { ...levelAttrs('output', output), output_min: lowest, output_max: highest };
}
