import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { conv1d } from '../../../../ops/convolution.js';
import { constant, tensor } from '../../../../ops/creation.js';
import { concat } from '../../../../ops/join-split.js';
import { transpose } from '../../../../ops/layout.js';
import { add, maximum, mul } from '../../../../ops/math-arithmetic.js';
import { log, sqrt, square } from '../../../../ops/math-functions.js';
import { atan2 } from '../../../../ops/math-trigonometry.js';
import { reshape } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Variable } from '../../../../variables/variable.js';
import { factory } from '../../../engine/factory.js';
import type { Dims } from '../../../engine/nested.js';
import { knownSize, requireAtLeast, requireRank } from '../../checks.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import { dimsOf, sizeOf, withDims } from '../tensors.js';
import { fourierKernel, type WindowConfig } from './fourier-kernel.js';

/** The settings of `STFTSpectrogram`. */
export interface STFTSpectrogramConfig extends WindowConfig {
  /** `'stft'` gives the real parts and then the imaginary ones. */
  mode: 'log' | 'magnitude' | 'psd' | 'real' | 'imag' | 'angle' | 'stft';
  frameLength: number;
  /** By default, half of `frameLength`. */
  frameStep: number | null;
  /** By default, the power of 2 that holds a frame. */
  fftLength: number | null;
  padding: 'valid' | 'same';
  /** Whether the channels keep an axis of their own, as in an image. */
  expandDims: boolean;
  dataFormat: 'channels_last' | 'channels_first';
}

const LEAST_POWER = 1e-7;

/** The short-time Fourier transform of each channel, by convolutions whose kernels can be trained. */
export class STFTSpectrogram extends PreprocessingLayer<STFTSpectrogramConfig> {
  static override readonly className = 'STFTSpectrogram';
  static override readonly defaults = {
    mode: 'log',
    frameLength: 256,
    frameStep: null,
    fftLength: null,
    window: 'hann',
    periodic: false,
    scaling: 'density',
    padding: 'valid',
    expandDims: false,
    dataFormat: 'channels_last',
  };
  readonly #kernels: Variable[] = [];

  override build(inputShape: Dims): void {
    const { mode, frameLength, scaling, padding, dataFormat } = this.config;
    requireRank(inputShape, 3);
    requireChoice('mode', mode, ['log', 'magnitude', 'psd', 'real', 'imag', 'angle', 'stft']);
    requireChoice('scaling', scaling, ['density', 'spectrum', null]);
    requireChoice('padding', padding, ['valid', 'same']);
    requireChoice('dataFormat', dataFormat, ['channels_last', 'channels_first']);
    requireAtLeast(2, { frameLength });
    const fftLength = this.config.fftLength ?? 2 ** Math.ceil(Math.log2(frameLength));
    requireAtLeast(frameLength, { fftLength });
    const shape = [frameLength, 1, Math.floor(fftLength / 2) + 1];
    for (const [part, wave] of Object.entries({ real: Math.cos, imag: Math.sin })) {
      if ((mode === 'real' || mode === 'imag') && mode !== part) continue;
      const initializer = () =>
        tensor(fourierKernel(frameLength, shape[2], wave, this.config), {
          shape,
          dtype: this.policy.variableDType,
        });
      this.#kernels.push(this.addWeight(`${part}_kernel`, shape, { initializer }));
    }
  }

  call(x: Tensor): Tensor {
    const { frameLength, frameStep, padding, expandDims, dataFormat } = this.config;
    if (x.dtype !== this.computeDType) throw invalidArgument('It needs floats');
    const isLast = dataFormat === 'channels_last';
    const signals = isLast ? transpose(x, { perm: [0, 2, 1] }) : x;
    const channels = knownSize(dimsOf(signals), 1);
    const columns = reshape(signals, [-1, sizeOf(signals, 2), 1]);
    const options = {
      stride: frameStep ?? Math.floor(frameLength / 2),
      padding: padding === 'same' ? 'SAME' : 'VALID',
    } as const;
    const spectra = this.#combine(
      this.#kernels.map((kernel) => conv1d(columns, this.valueOfWeight(kernel), options)),
    );
    const [batch] = dimsOf(x);
    const [, numFrames, numBins] = dimsOf(spectra);
    const [rows, frames] = [sizeOf(x, 0), sizeOf(spectra, 1)];
    const images = withDims(reshape(spectra, [rows, channels, frames, numBins!]), [
      batch,
      channels,
      numFrames,
      numBins,
    ]);
    if (expandDims) return isLast ? transpose(images, { perm: [0, 2, 3, 1] }) : images;
    const joined = channels * numBins!;
    return isLast
      ? reshape(transpose(images, { perm: [0, 2, 1, 3] }), [rows, frames, joined])
      : reshape(transpose(images, { perm: [0, 1, 3, 2] }), [rows, joined, frames]);
  }

  #combine(parts: Tensor[]): Tensor {
    const { mode } = this.config;
    if (mode === 'real' || mode === 'imag' || mode === 'stft') return concat(parts, -1);
    const [real, imaginary] = parts;
    if (mode === 'angle') return atan2(imaginary, real);
    const power = add(square(real), square(imaginary));
    if (mode === 'psd') {
      // All but the first and last frequencies also stand for their negatives.
      const sides = [1, ...Array<number>(power.shape!.at(-1)! - 2).fill(2), 1];
      return mul(power, constant(sides, { dtype: power.dtype }));
    }
    const magnitude = sqrt(maximum(power, LEAST_POWER));
    return mode === 'log' ? log(magnitude) : magnitude;
  }
}

/** An {@link STFTSpectrogram} layer. */
export const stftSpectrogram = factory(STFTSpectrogram);
