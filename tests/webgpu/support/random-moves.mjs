// Random gathers, slices and slice updates of random bits, on both devices. It runs in Node and in
// browsers.
import * as tl from 'tensorloom';

const WIDTHS = {
  bool: 1,
  int8: 1,
  uint8: 1,
  int16: 2,
  uint16: 2,
  float16: 2,
  bfloat16: 2,
  int32: 4,
  uint32: 4,
  float32: 4,
  int64: 8,
  uint64: 8,
  float64: 8,
  complex64: 8,
  complex128: 16,
};

const sizeOf = (shape) => shape.reduce((product, size) => product * size, 1);

class Chooser {
  constructor(seed) {
    this.state = seed;
  }

  /** A whole number from `low` to `high`, both included. */
  int(low, high) {
    this.state = (this.state * 48271) % 2147483647;
    return low + (this.state % (high - low + 1));
  }

  pick(choices) {
    return choices[this.int(0, choices.length - 1)];
  }

  shape(minRank, maxRank) {
    const length = this.int(minRank, maxRank);
    return Array.from({ length }, () => this.pick([1, 2, 3, 4, 4, 5, 7, 8]));
  }

  /** Any bits at all, so NaN payloads too. Half of them are views that start inside a buffer. */
  bits(dtype, shape) {
    const skipped = this.int(0, 1);
    const whole = [skipped + 1, ...shape];
    const bytes = new Uint8Array(sizeOf(whole) * WIDTHS[dtype]);
    const largest = dtype === 'bool' ? 1 : 255;
    const tensor = tl.Tensor.fromBytes(
      bytes.map(() => this.pick([largest, this.int(0, largest)])),
      { dtype, shape: whole },
    );
    return (device) => tensor.to(device).slice(`${skipped}`);
  }

  /** Either int32 or int64, and half the time on the CPU whatever the device. */
  indices(shape, limits) {
    const values = Array.from({ length: sizeOf(shape) }, (_, i) =>
      this.int(0, limits[i % limits.length] - 1),
    );
    const tensor = tl.tensor(values, { shape, dtype: this.pick(['int32', 'int64']) });
    return this.int(0, 1) ? () => tensor : (device) => tensor.to(device);
  }

  /** The operands and masks of a strided slice of `shape`. */
  slice(shape) {
    const masks = {
      begin_mask: 0,
      end_mask: 0,
      ellipsis_mask: 0,
      new_axis_mask: 0,
      shrink_axis_mask: 0,
    };
    const spec = { begin: [], end: [], strides: [] };
    for (let axis = 0; axis < shape.length;) {
      const bit = 1 << spec.begin.length;
      const size = shape[axis];
      let [begin, end, stride] = [
        this.int(-size - 1, size),
        this.int(-size - 1, size + 1),
        this.pick([1, 1, 2, 3, -1, -2]),
      ];
      const kind = this.int(0, 7);
      if (kind === 0 && bit < 16) {
        masks.new_axis_mask |= bit;
      } else if (kind === 1 && !masks.ellipsis_mask) {
        masks.ellipsis_mask |= bit;
        axis += this.int(0, shape.length - axis);
      } else if (kind === 2) {
        masks.shrink_axis_mask |= bit;
        [begin, stride] = [this.int(-size, size - 1), 1];
        end = begin + 1;
        axis++;
      } else {
        masks.begin_mask |= this.pick([0, bit]);
        masks.end_mask |= this.pick([0, bit, bit]);
        axis++;
      }
      spec.begin.push(begin);
      spec.end.push(end);
      spec.strides.push(stride);
    }
    return { ...spec, ...masks };
  }
}

const slicedShape = (shape, spec) =>
  tl.rawOps.StridedSlice({ input: tl.zeros(shape), ...spec }).shape;

// Each returns a function that runs one random case on a device.
const MOVES = {
  Gather(choose, dtype, shape) {
    const params = choose.bits(dtype, shape);
    const indices = choose.indices(choose.shape(0, 2), [shape[0]]);
    return (device) => tl.rawOps.Gather({ params: params(device), indices: indices(device) });
  },
  GatherV2(choose, dtype, shape) {
    const axis = choose.int(0, shape.length - 1);
    const batchDims = choose.int(0, axis);
    const params = choose.bits(dtype, shape);
    const indices = choose.indices(
      [...shape.slice(0, batchDims), ...choose.shape(0, 2)],
      [shape[axis]],
    );
    return (device) => tl.gather(params(device), indices(device), { axis, batchDims });
  },
  GatherNd(choose, dtype, shape) {
    const depth = choose.int(0, shape.length);
    const params = choose.bits(dtype, shape);
    const indices = choose.indices([...choose.shape(0, 2), depth], shape.slice(0, depth));
    return (device) => tl.rawOps.GatherNd({ params: params(device), indices: indices(device) });
  },
  StridedSlice(choose, dtype, shape) {
    const [input, spec] = [choose.bits(dtype, shape), choose.slice(shape)];
    return (device) => tl.rawOps.StridedSlice({ input: input(device), ...spec });
  },
  StridedSliceGrad(choose, dtype, shape) {
    const spec = choose.slice(shape);
    const dy = choose.bits(dtype, slicedShape(shape, spec));
    return (device) => tl.rawOps.StridedSliceGrad({ shape, dy: dy(device), ...spec });
  },
  TensorStridedSliceUpdate(choose, dtype, shape) {
    const [input, spec] = [choose.bits(dtype, shape), choose.slice(shape)];
    const sliced = slicedShape(shape, spec);
    const value = choose.bits(
      dtype,
      choose.int(0, 2) ? sliced : sliced.slice(choose.int(0, sliced.length)),
    );
    return (device) =>
      tl.rawOps.TensorStridedSliceUpdate({ input: input(device), value: value(device), ...spec });
  },
};

async function describe(tensor) {
  return `${tensor.dtype}[${tensor.shape}] ${await tensor.readBytes()}`;
}

/** Returns the cases in which the devices differ, and how many results were not empty. */
export async function compareMoves(seed, rounds) {
  const choose = new Chooser(seed);
  const failures = [];
  let filled = 0;
  for (let round = 0; round < rounds; round++) {
    for (const [op, make] of Object.entries(MOVES)) {
      const results = tl.tidy(() => {
        const run = make(choose, choose.pick(Object.keys(WIDTHS)), choose.shape(1, 4));
        return [run('cpu'), run('webgpu')];
      });
      const [expected, actual] = await Promise.all(results.map(describe));
      if (expected !== actual || results[1].device !== 'webgpu') {
        failures.push({ round, op, expected, actual, device: results[1].device });
      }
      if (results[0].size > 0) filled++;
      tl.dispose(results);
    }
  }
  return { failures, filled };
}
