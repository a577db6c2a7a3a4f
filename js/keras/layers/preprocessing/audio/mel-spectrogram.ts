import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { tensor } from '../../../../ops/creation.js';
import { pad, transpose } from '../../../../ops/layout.js';
import { maximum, mul, pow, sub } from '../../../../ops/math-arithmetic.js';
import { abs, log } from '../../../../ops/math-functions.js';
import { matmul } from '../../../../ops/matmul.js';
import { reduceMax } from '../../../../ops/reductions.js';
import { hammingWindow, hannWindow, stft } from '../../../../ops/signal.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import { dimsOf, withDims } from '../tensors.js';

/** The settings of `MelSpectrogram`. */
export interface MelSpectrogramConfig {
  fftLength: number;
  sequenceStride: number;
  /** That of the window. By default `fftLength`. */
  sequenceLength: number | null;
  window: 'hann' | 'hamming' | readonly number[] | null;
  samplingRate: number;
  numMelBins: number;
  minFreq: number;
  /** By default, half of `samplingRate`. */
  maxFreq: number | null;
  powerToDb: boolean;
  /** Decibels are kept within this much of the batch's loudest. */
  topDb: number;
  /** What magnitudes are raised to. */
  magExp: number;
  minPower: number;
  refPower: number;
}

const toMel = (hertz: number) => 1127 * Math.log1p(hertz / 700);

/** A row for each frequency, with its share in each of the triangular bands. */
function melBands(config: MelSpectrogramConfig): Float64Array {
  const { fftLength, samplingRate, numMelBins, minFreq, maxFreq } = config;
  const lastRow = Math.floor(fftLength / 2);
  const lowest = toMel(minFreq);
  const spacing = (toMel(maxFreq || Math.trunc(samplingRate / 2)) - lowest) / (numMelBins + 1);
  const shares = new Float64Array((lastRow + 1) * numMelBins);
  for (let row = 1; row <= lastRow; row++) {
    const place = (toMel((row / lastRow) * (samplingRate / 2)) - lowest) / spacing - 1;
    for (let band = 0; band < numMelBins; band++) {
      shares[row * numMelBins + band] = Math.max(1 - Math.abs(place - band), 0);
    }
  }
  return shares;
}

/** Turns signals into spectrograms on the mel scale, of shape `[..., numMelBins, frames]`. */
export class MelSpectrogram extends PreprocessingLayer<MelSpectrogramConfig> {
  static override readonly className = 'MelSpectrogram';
  static override readonly defaults = {
    fftLength: 2048,
    sequenceStride: 512,
    sequenceLength: null,
    window: 'hann',
    samplingRate: 16000,
    numMelBins: 128,
    minFreq: 20,
    maxFreq: null,
    powerToDb: true,
    topDb: 80,
    magExp: 2,
    minPower: 1e-10,
    refPower: 1,
  };

  call(x: Tensor): Tensor {
    const { fftLength, sequenceStride, numMelBins, magExp, powerToDb } = this.config;
    requireCounts({ fftLength, sequenceStride, numMelBins });
    const dtype = this.computeDType === 'float64' ? 'float64' : 'float32';
    const outer = dimsOf(x);
    const length = outer.pop() ?? null;
    const half = Math.floor(fftLength / 2);
    const centered = pad(asDType(x, dtype), [...outer.map(() => [0, 0]), [half, half]], {
      mode: 'REFLECT',
    });
    const windowFn = this.config.window === null ? null : () => this.#window(dtype);
    const spectra = abs(stft(centered, fftLength, sequenceStride, { fftLength, windowFn }));
    const numFrames = length && Math.floor((length + 2 * half - fftLength) / sequenceStride) + 1;
    const powers = pow(withDims(spectra, [...outer, numFrames, half + 1]), magExp);
    const bands = matmul(
      powers,
      tensor(melBands(this.config), { dtype, shape: [half + 1, numMelBins] }),
    );
    const perm = [...outer.keys(), outer.length + 1, outer.length];
    return asDType(
      transpose(powerToDb ? this.#decibels(bands) : bands, { perm }),
      this.computeDType,
    );
  }

  /** In the middle of a frame. */
  #window(dtype: 'float32' | 'float64'): Tensor {
    const { window, fftLength } = this.config;
    const length = this.config.sequenceLength || fftLength;
    if (length > fftLength) throw invalidArgument('sequenceLength cannot be more than fftLength');
    if (!Array.isArray(window)) requireChoice('window', window, ['hann', 'hamming', null]);
    else if (window.length !== length) throw invalidArgument(`window must have ${length} numbers`);
    const make = window === 'hann' ? hannWindow : hammingWindow;
    const values = Array.isArray(window) ? tensor(window, { dtype }) : make(length, { dtype });
    const before = Math.floor((fftLength - length) / 2);
    return pad(values, [[before, fftLength - length - before]]);
  }

  #decibels(powers: Tensor): Tensor {
    const { minPower, refPower, topDb } = this.config;
    const reference = 10 * Math.log10(Math.max(Math.abs(refPower), minPower));
    const levels = sub(mul(log(maximum(powers, minPower)), 10 / Math.LN10), reference);
    return maximum(levels, sub(reduceMax(levels), topDb));
  }
}

/** A {@link MelSpectrogram} layer. */
export const melSpectrogram = factory(MelSpectrogram);
