// The convolution kernels that compute a windowed Fourier transform.

import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';

/** The settings of the layers that cut a sound into windows. */
export interface WindowConfig {
  /** A file may name any of SciPy's, since it holds the kernels. */
  window: 'hann' | 'hamming' | 'blackman' | 'bartlett' | 'boxcar' | readonly number[] | null;
  periodic: boolean;
  /** Divides by the window's norm, or by its sum. */
  scaling: 'density' | 'spectrum' | null;
}

// Of the place in the window, from 0 to 1.
const WINDOWS = {
  hann: (at: number) => 0.5 - 0.5 * Math.cos(2 * Math.PI * at),
  hamming: (at: number) => 0.54 - 0.46 * Math.cos(2 * Math.PI * at),
  blackman: (at: number) =>
    0.42 - 0.5 * Math.cos(2 * Math.PI * at) + 0.08 * Math.cos(4 * Math.PI * at),
  bartlett: (at: number) => 1 - Math.abs(2 * at - 1),
  boxcar: () => 1,
};

function scaledWindow(length: number, { window, periodic, scaling }: WindowConfig): number[] {
  if (window === null) return Array<number>(length).fill(1);
  if (!Array.isArray(window)) requireChoice('window', window, [...Object.keys(WINDOWS), null]);
  else if (window.length !== length) throw invalidArgument(`window must have ${length} numbers`);
  const values = Array.from({ length }, (_, index) => {
    if (typeof window !== 'string') return window[index];
    return length === 1 ? 1 : WINDOWS[window](index / (periodic ? length : length - 1));
  });
  const sum = (term: (value: number) => number) =>
    values.reduce((total, each) => total + term(each), 0);
  const norm = scaling === 'density' ? Math.sqrt(sum((value) => value ** 2)) : sum(Math.abs);
  return scaling === null ? values : values.map((value) => value / norm);
}

/** A row for each sample of a frame. `wave` is the cosine for the real parts, or else the sine. */
export function fourierKernel(
  length: number,
  numBins: number,
  wave: (angle: number) => number,
  config: WindowConfig,
): Float64Array {
  const window = scaledWindow(length, config);
  return Float64Array.from({ length: length * numBins }, (_, index) => {
    const [time, bin] = [Math.floor(index / numBins), index % numBins];
    return window[time] * wave((-Math.PI * time * bin) / (numBins - 1));
  });
}
