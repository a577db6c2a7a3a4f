// Fourier transforms of complex and of real signals.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import { summarizeOperand, toTensor } from '../values/operand.js';
import { floatDType } from '../base/plain-value.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { complexDType, nameOption, partDType } from './arguments.js';
import { zerosLike } from './fill.js';
import { concat, stack } from './join-split.js';
import { pad } from './layout.js';
import { add, floorDiv, maximum, mul, sub } from './math-arithmetic.js';
import { reshape, shape } from './shape.js';

/** The options of `rfft`, `irfft` and their kin. */
export interface RealFftOptions extends NameOption {
  /**
   * The signal's length along each transformed axis; the input is cut or padded with zeros to fit.
   * By default a transform takes the whole input, and an inverse assumes an even last length.
   */
  fftLength?: Operand;
}

/** Pads the last `count` axes with zeros until they have at least those sizes. */
export function padLastAxes(x: Tensor, sizes: Operand, count: number): Tensor {
  const dims = shape(x);
  const missing = maximum(sub(sizes, dims.slice(`-${count}:`)), 0);
  const after = concat([zerosLike(dims.slice(`:-${count}`)), missing], 0);
  return pad(x, stack([zerosLike(after), after], { axis: 1 }));
}

function realTransform(op: string, rank: number, x: Operand, options: RealFftOptions = {}): Tensor {
  const { fftLength, name } = checkOptions(op.toLowerCase(), options, 'fftLength');
  const isInverse = op.startsWith('I');
  // Only along the last axis is the spectrum halved.
  const byAxis = (other: number, last: number) => [...Array<number>(rank - 1).fill(other), last];
  return tidy(() => {
    const summary = summarizeOperand(x);
    const real = floatDType(summary);
    const dtype = summary.tensorDType ?? (isInverse ? complexDType(real) : real);
    let input = toTensor(x, dtype, 'x');
    let lengths: Tensor;
    if (fftLength === undefined) {
      const sizes = shape(input).slice(`-${rank}:`);
      lengths = isInverse ? maximum(mul(sub(sizes, byAxis(0, 1)), byAxis(1, 2)), 0) : sizes;
    } else {
      lengths = reshape(toTensor(fftLength, 'int32', 'fftLength'), [rank]);
      const needed = isInverse ? add(floorDiv(lengths, byAxis(1, 2)), byAxis(0, 1)) : lengths;
      input = padLastAxes(input, needed, rank);
    }
    const Tcomplex = complexDType(dtype);
    return runOp(op, [input, lengths], { Treal: partDType(Tcomplex), Tcomplex }, name);
  });
}

/** The discrete Fourier transform of complex numbers along the last axis. */
export function fft(x: Operand, options?: NameOption): Tensor {
  return runOp('FFT', [x], undefined, nameOption('fft', options));
}

/** The inverse of `fft`. */
export function ifft(x: Operand, options?: NameOption): Tensor {
  return runOp('IFFT', [x], undefined, nameOption('ifft', options));
}

/** The discrete Fourier transform of complex numbers along the last two axes. */
export function fft2d(x: Operand, options?: NameOption): Tensor {
  return runOp('FFT2D', [x], undefined, nameOption('fft2d', options));
}

/** The inverse of `fft2d`. */
export function ifft2d(x: Operand, options?: NameOption): Tensor {
  return runOp('IFFT2D', [x], undefined, nameOption('ifft2d', options));
}

/** The discrete Fourier transform of complex numbers along the last three axes. */
export function fft3d(x: Operand, options?: NameOption): Tensor {
  return runOp('FFT3D', [x], undefined, nameOption('fft3d', options));
}

/** The inverse of `fft3d`. */
export function ifft3d(x: Operand, options?: NameOption): Tensor {
  return runOp('IFFT3D', [x], undefined, nameOption('ifft3d', options));
}

/**
 * The Fourier transform of real numbers along the last axis. It gives the `n / 2 + 1` bins from
 * which the others follow.
 *
 * @example
 * tl.abs(tl.signal.rfft([1, 0, -1, 0])); // [0, 2, 0]
 */
export function rfft(x: Operand, options?: RealFftOptions): Tensor {
  return realTransform('RFFT', 1, x, options);
}

/** The inverse of `rfft`. */
export function irfft(x: Operand, options?: RealFftOptions): Tensor {
  return realTransform('IRFFT', 1, x, options);
}

/** `rfft` along the last two axes. Only the last is halved. */
export function rfft2d(x: Operand, options?: RealFftOptions): Tensor {
  return realTransform('RFFT2D', 2, x, options);
}

/** The inverse of `rfft2d`. */
export function irfft2d(x: Operand, options?: RealFftOptions): Tensor {
  return realTransform('IRFFT2D', 2, x, options);
}

/** `rfft` along the last three axes. Only the last is halved. */
export function rfft3d(x: Operand, options?: RealFftOptions): Tensor {
  return realTransform('RFFT3D', 3, x, options);
}

/** The inverse of `rfft3d`. */
export function irfft3d(x: Operand, options?: RealFftOptions): Tensor {
  return realTransform('IRFFT3D', 3, x, options);
}
