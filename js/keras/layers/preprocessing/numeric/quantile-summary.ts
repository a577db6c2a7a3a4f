// Keras's approximate quantiles. Its arithmetic is followed closely, so that the bins are the same.

/** Values in ascending order, each with the number of samples that it stands for. */
export interface Summary {
  values: readonly number[];
  weights: readonly number[];
}

export const EMPTY_SUMMARY: Summary = { values: [], weights: [] };

/** The piecewise linear function through the points (xs, ys), which is level beyond them. */
function interpolate(x: number, xs: readonly number[], ys: readonly number[]): number {
  if (x < xs[0]) return ys[0];
  if (x >= xs.at(-1)!) return ys.at(-1)!;
  let next = xs.length - 1;
  for (let below = 0; below + 1 < next;) {
    const middle = (below + next) >>> 1;
    if (xs[middle] > x) next = middle;
    else below = middle;
  }
  const slope = (ys[next] - ys[next - 1]) / (xs[next] - xs[next - 1]);
  return slope * (x - xs[next - 1]) + ys[next - 1];
}

/** A summary with a value at each multiple of `step` of the total weight. */
function compress(summary: Summary, step: number): Summary {
  if (summary.values.length * step < 1) return summary;
  let total = 0;
  const totals = summary.weights.map((weight) => (total = Math.fround(total + weight)));
  const shares = totals.map((each) => Math.fround(each / total));
  const wanted = Array.from({ length: Math.ceil(1 / step) }, (_, index) => step + index * step);
  const reached = wanted.map((share) => interpolate(share, shares, totals));
  return {
    values: wanted.map((share) => Math.fround(interpolate(share, shares, summary.values))),
    weights: reached.map((each, index) => Math.fround(each - (reached[index - 1] ?? 0))),
  };
}

/** `summary` with `samples` added, to within `epsilon`. */
export function addSamples(summary: Summary, samples: Float32Array, epsilon: number): Summary {
  const sorted = samples.toSorted();
  const stride = Math.max(sorted.length / (1 / epsilon), 1);
  const points: [number, number][] = [];
  for (let at = Math.trunc(stride - 1); at < sorted.length; at += Math.trunc(stride)) {
    points.push([sorted[at], Math.fround(stride)]);
  }
  summary.values.forEach((value, index) => points.push([value, summary.weights[index]]));
  points.sort((a, b) => a[0] - b[0]);
  const merged = {
    values: points.map(([value]) => value),
    weights: points.map(([, each]) => each),
  };
  return compress(merged, epsilon);
}

export const boundariesOf = (summary: Summary, numBins: number) =>
  compress(summary, 1 / numBins).values.slice(0, -1);
