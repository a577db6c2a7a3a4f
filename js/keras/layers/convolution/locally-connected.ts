// Keras 2's convolutions with a kernel of its own for each place.

import { invalidArgument } from '../../../base/errors.js';
import { countElements } from '../../../base/shape.js';
import { tensor } from '../../../ops/creation.js';
import { einsum } from '../../../ops/einsum.js';
import { gather } from '../../../ops/gather.js';
import { pad } from '../../../ops/layout.js';
import { add } from '../../../ops/math-arithmetic.js';
import { ensureShape, reshape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { choiceOf, knownSize, requireCounts, sizesFor, type Sizes } from '../checks.js';
import { addWeightBySettings, KERNEL_AND_BIAS, type KernelAndBias } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { indicesTo } from '../shapes.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';
import { notInKeras3 } from '../not-in-keras3.js';

/** The settings of a layer such as {@link LocallyConnected2D}. */
export interface LocallyConnectedConfig extends SpatialConfig, KernelAndBias {
  filters: number;
  kernelSize: Sizes;
  strides: Sizes;
  /** `'same'` needs the implementation 2 or 3. */
  padding: 'valid' | 'same';
  activation: ActivationOption;
  /** How the kernel is laid out: by place, as one full matrix, or as that matrix's used entries. */
  implementation: 1 | 2 | 3;
}

/** For each place of the output along one axis, the places of the input that it sees. */
function windowsAlong(size: number, span: number, stride: number, isPadded: boolean): number[][] {
  const count = Math.ceil((isPadded ? size : size - span + 1) / stride);
  if (count < 1) throw invalidArgument(`A window of ${span} does not fit in a size of ${size}`);
  const before = isPadded ? Math.floor(span / 2) : 0;
  return indicesTo(count).map((place) =>
    indicesTo(span)
      .map((tap) => place * stride + tap - before)
      .filter((at) => at >= 0 && at < size),
  );
}

/** The same over two axes, with places and what they see both in row-major order. */
const cross = (outer: number[][], inner: number[][], innerSize: number) =>
  outer.flatMap((rows) =>
    inner.map((columns) =>
      rows.flatMap((row) => columns.map((column) => row * innerSize + column)),
    ),
  );

abstract class LocallyConnected extends Spatial<LocallyConnectedConfig> {
  static override readonly defaults = {
    filters: undefined,
    kernelSize: undefined,
    strides: 1,
    padding: 'valid',
    ...CHANNELS_LAST,
    activation: 'linear',
    ...KERNEL_AND_BIAS,
    implementation: 1,
  };
  kernel!: Variable;
  bias: Variable | undefined;
  readonly #activation = getActivation(this.config.activation, this);
  #inputSizes: number[] = [];
  #outputSpace: number[] = [];
  // For each place of the output, the elements of a flattened example that it sees, in order.
  #seen: number[][] = [];

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    super.build(shape);
    const { filters, implementation, useBias } = this.config;
    requireCounts({ filters });
    const isPadded = choiceOf('padding', this.config.padding, ['valid', 'same']) === 'same';
    if (!(isPadded ? [2, 3] : [1, 2, 3]).includes(implementation)) {
      throw invalidArgument("implementation must be 2 or 3, or 1 if the padding is 'valid'");
    }
    const spans = sizesFor('kernelSize', this.config.kernelSize, this.rank);
    const strides = sizesFor('strides', this.config.strides, this.rank);
    this.#inputSizes = indicesTo(this.rank + 1).map((axis) => knownSize(shape, axis + 1));
    const windows = this.#inputSizes.map((size, axis) => {
      const i = this.spatialAxes.indexOf(axis + 1);
      return i < 0 ? [indicesTo(size)] : windowsAlong(size, spans[i], strides[i], isPadded);
    });
    this.#outputSpace = this.spatialAxes.map((axis) => windows[axis - 1].length);
    this.#seen = windows.reduce((outer, inner, axis) =>
      cross(outer, inner, this.#inputSizes[axis]),
    );
    const kernelShape = {
      1: [this.#seen.length, this.#seen[0].length, filters],
      2: [...this.#inputSizes, ...this.#outputSizes],
      3: [this.#seen.flat().length * filters],
    }[implementation];
    this.kernel = addWeightBySettings(this, 'kernel', kernelShape);
    if (useBias) this.bias = addWeightBySettings(this, 'bias', [...this.#outputSpace, filters]);
  }

  call(x: Tensor): Tensor {
    const whole = ensureShape(asDType(x, this.computeDType), [null, ...this.#inputSizes]);
    const width = Math.max(...new Set(this.#seen.map((each) => each.length)));
    const filled = this.#seen.map((each) => indicesTo(width).map((tap) => each[tap] ?? each[0]));
    const patches = gather(reshape(whole, [-1, countElements(this.#inputSizes)]), filled, {
      axis: 1,
    });
    const equation = this.isChannelsFirst ? 'bpt,ptf->bfp' : 'bpt,ptf->bpf';
    const y = reshape(einsum(equation, patches, this.#kernelByPlace(width)), [
      -1,
      ...this.#outputSizes,
    ]);
    // Keras reshapes the bias, and does not transpose it.
    return this.#activation(
      this.bias ? add(y, reshape(this.valueOfWeight(this.bias), this.#outputSizes)) : y,
    );
  }

  override getConfig(): StoredConfig {
    throw notInKeras3(this, 'is a layer of Keras 2');
  }

  get #outputSizes(): number[] {
    return this.arrange(1, this.#outputSpace, this.config.filters).slice(1);
  }

  /** With the shape `[places, width, filters]`, and zeros where a window hangs over an edge. */
  #kernelByPlace(width: number): Tensor {
    const { filters, implementation } = this.config;
    const kernel = this.valueOfWeight(this.kernel);
    if (implementation === 1) return kernel;
    const numPlaces = this.#seen.length;
    const indices = new Int32Array(numPlaces * width * filters).fill(this.kernel.size!);
    let numUsed = 0;
    for (let output = 0; output < numPlaces * filters; output++) {
      const place = this.isChannelsFirst ? output % numPlaces : Math.floor(output / filters);
      const filter = this.isChannelsFirst ? Math.floor(output / numPlaces) : output % filters;
      this.#seen[place].forEach((input, tap) => {
        const stored = implementation === 2 ? input * numPlaces * filters + output : numUsed++;
        indices[(place * width + tap) * filters + filter] = stored;
      });
    }
    const endingInZero = pad(reshape(kernel, [-1]), [[0, 1]]);
    return gather(endingInZero, tensor(indices, { shape: [numPlaces, width, filters] }));
  }
}

/** A convolution of sequences with a kernel for each place. Keras 3 has no such layer. */
export class LocallyConnected1D extends LocallyConnected {
  static override readonly className = 'LocallyConnected1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link LocallyConnected1D} layer. */
export const locallyConnected1d = factory(LocallyConnected1D, 'filters', 'kernelSize');

/** A convolution of images with a kernel for each place. Keras 3 has no such layer. */
export class LocallyConnected2D extends LocallyConnected {
  static override readonly className = 'LocallyConnected2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link LocallyConnected2D} layer. */
export const locallyConnected2d = factory(LocallyConnected2D, 'filters', 'kernelSize');
