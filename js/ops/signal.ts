// `tl.signal`: Fourier transforms, windows and frames.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, floatOperand } from './arguments.js';
import { range } from './fill.js';
import { padLastAxes, rfft } from './fourier.js';
import { gather } from './gather.js';
import { add, floorDiv, maximum, mul, sub } from './math-arithmetic.js';
import { cast } from './math-functions.js';
import { cos } from './math-trigonometry.js';
import { expandDims, shape } from './shape.js';

export {
  fft,
  fft2d,
  fft3d,
  ifft,
  ifft2d,
  ifft3d,
  irfft,
  irfft2d,
  irfft3d,
  rfft,
  rfft2d,
  rfft3d,
  type RealFftOptions,
} from './fourier.js';

/** The options of `hannWindow` and `hammingWindow`. */
export interface WindowOptions extends NameOption {
  /** Whether an even window leaves out its last point, as spectra need. By default, true. */
  periodic?: boolean;
  /** By default, `float32`. */
  dtype?: DType;
}

/** The options of `frame`. */
export interface FrameOptions extends NameOption {
  /** Whether zeros complete the frames that run past the end, instead of those being dropped. */
  padEnd?: boolean;
}

/** The options of `stft`. */
export interface StftOptions extends FrameOptions {
  /** The length of each transform. By default, the least power of two that holds a frame. */
  fftLength?: number;
  /** Makes the window that each frame is multiplied by; null for none. By default, `hannWindow`. */
  windowFn?: ((length: number, options: { dtype: DType }) => Tensor) | null;
}

function requireCount(what: string, value: number): void {
  if (Number.isInteger(value) && value > 0) return;
  throw invalidArgument(`${what} must be a positive whole number, but is ${describeValue(value)}`);
}

function raisedCosine(
  caller: string,
  level: number,
  length: number,
  options: WindowOptions = {},
): Tensor {
  checkOptions(caller, options, 'periodic', 'dtype');
  const { periodic = true, dtype = 'float32', name } = options;
  requireCount('The length of a window', length);
  const period = periodic && length % 2 === 0 ? length : length - 1;
  return tidy(() => {
    const steps = range(length, { dtype: 'float64' });
    // A window of one point is its own peak.
    const phases = period === 0 ? add(steps, Math.PI) : mul(steps, (2 * Math.PI) / period);
    return cast(sub(level, mul(cos(phases), 1 - level)), dtype, { name });
  });
}

/** The Hann window. */
export function hannWindow(length: number, options?: WindowOptions): Tensor {
  return raisedCosine('hannWindow', 0.5, length, options);
}

/** The Hamming window. */
export function hammingWindow(length: number, options?: WindowOptions): Tensor {
  return raisedCosine('hammingWindow', 0.54, length, options);
}

/**
 * Cuts the last axis into frames, which start `frameStep` apart.
 *
 * @example
 * tl.signal.frame([1, 2, 3, 4, 5], 3, 2); // [[1, 2, 3], [3, 4, 5]]
 */
export function frame(
  signal: Operand,
  frameLength: number,
  frameStep: number,
  options: FrameOptions = {},
): Tensor {
  const { padEnd, name } = checkOptions('frame', options, 'padEnd');
  requireCount('frameLength', frameLength);
  requireCount('frameStep', frameStep);
  return tidy(() => {
    let input = toTensor(signal, dtypeOf(signal), 'signal');
    const samples = shape(input).slice('-1');
    const count = maximum(
      floorDiv(add(samples, frameStep - (padEnd ? 1 : frameLength)), frameStep),
      0,
    );
    if (padEnd) input = padLastAxes(input, expandDims(add(samples, frameLength), 0), 1);
    const starts = mul(expandDims(runOp('Range', [0, count, 1]), 1), frameStep);
    return gather(input, add(starts, range(frameLength, { dtype: 'int32' })), { axis: -1, name });
  });
}

/**
 * The short-time Fourier transform: the `rfft` of each windowed frame of the last axis.
 *
 * @example
 * const spectrogram = tl.abs(tl.signal.stft(samples, 400, 160)); // [frames, 257]
 */
export function stft(
  signal: Operand,
  frameLength: number,
  frameStep: number,
  options: StftOptions = {},
): Tensor {
  checkOptions('stft', options, 'fftLength', 'windowFn', 'padEnd');
  const { fftLength = 2 ** Math.ceil(Math.log2(frameLength)), windowFn = hannWindow } = options;
  const { padEnd, name } = options;
  return tidy(() => {
    const frames = frame(floatOperand(signal, 'signal'), frameLength, frameStep, { padEnd });
    const window = windowFn?.(frameLength, { dtype: frames.dtype });
    return rfft(window ? mul(frames, window) : frames, { fftLength, name });
  });
}
