// Tensors as the scripts in scripts/tensorflow/models record them.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

export interface Recorded {
  dtype: tl.DType;
  shape: number[];
  /** In base64; for strings, each element by itself. */
  data: string | string[];
}

// Relative to the largest element.
const TOLERANCES: Partial<Record<tl.DType, number>> = {
  bfloat16: 2e-2,
  float16: 2e-3,
  float32: 2e-5,
  float64: 1e-10,
};

const fromBase64 = (text: string) => Uint8Array.from(Buffer.from(text, 'base64'));

export function decode({ dtype, shape, data }: Recorded): tl.Tensor {
  const bytes = Array.isArray(data) ? data.map(fromBase64) : fromBase64(data);
  return tl.Tensor.fromBytes(bytes, { dtype, shape });
}

export async function expectRecorded(actual: tl.Tensor, recorded: Recorded, what: string) {
  const wanted = decode(recorded);
  expect([actual.dtype, actual.shape], what).toEqual([wanted.dtype, wanted.shape]);
  const tolerance = TOLERANCES[wanted.dtype];
  if (!tolerance) {
    expect(actual.array(), what).toEqual(wanted.array());
    return expect(await actual.readBytes(), what).toEqual(await wanted.readBytes());
  }
  const [got, want] = [actual, wanted].map((x) => [...tl.cast(x, 'float64').data()] as number[]);
  const scale = want.filter(isFinite).reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  const wrong = got
    .map((value, index) => ({ index, value, wanted: want[index] }))
    .filter((each) => !Object.is(each.value, each.wanted))
    .filter((each) => !(Math.abs(each.value - each.wanted) <= tolerance * scale));
  expect(wrong.slice(0, 3), what).toEqual([]);
}
