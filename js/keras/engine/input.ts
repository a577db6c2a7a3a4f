// Where a model's inputs come in.

import { dtypeToEnum, type DType } from '../../base/dtype.js';
import { describeValue, invalidArgument } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import type { Tensor } from '../../values/tensor.js';
import type { StoredConfig } from './config.js';
import { KerasTensor, LayerCall } from './keras-tensor.js';
import { Layer, type LayerOptions } from './layer.js';
import type { Dims } from './nested.js';

interface InputConfig {
  batchShape: Readonly<Dims>;
}

/** The layer whose output is a model's input. */
export class InputLayer extends Layer<InputConfig> {
  static override readonly className = 'InputLayer';
  static override readonly defaults = { batchShape: undefined };

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    const { batchInputShape, optional: _, ...rest } = settings;
    return { batchShape: batchInputShape, ...rest };
  }

  constructor(options: LayerOptions & InputConfig) {
    super(options);
    const { batchShape } = this.config;
    const isSize = (size: unknown) =>
      size === null || (Number.isInteger(size) && Number(size) >= 0);
    if (!Array.isArray(batchShape) || !batchShape.every(isSize)) {
      throw invalidArgument(
        `An input's shape must be an array of sizes or nulls, but is ${describeValue(batchShape)}`,
      );
    }
    const call = new LayerCall(this, [], {});
    call.outputs = new KerasTensor(this.computeDType, [...batchShape], call, 0);
    this.calls.push(call);
    this.ensureBuilt([]);
  }

  call(x: Tensor): Tensor {
    return x;
  }

  override getConfig(): StoredConfig {
    return { batch_shape: this.config.batchShape, dtype: this.computeDType, name: this.name };
  }
}

/** The options of `input`. */
export interface InputOptions {
  /** Without the batch. `null` is a size that varies. */
  shape?: Readonly<Dims>;
  /** By default, any. */
  batchSize?: number;
  /** In place of `shape` and `batchSize`. */
  batchShape?: Readonly<Dims>;
  /** By default `'float32'`. */
  dtype?: DType;
  name?: string;
}

/** An input for a model. */
export function input(options: InputOptions): KerasTensor;
export function input(
  shape: Readonly<Dims>,
  options?: Omit<InputOptions, 'shape' | 'batchShape'>,
): KerasTensor;
export function input(first: InputOptions | Readonly<Dims>, rest?: InputOptions): KerasTensor {
  const options = Array.isArray(first) ? { ...rest, shape: first } : (first as InputOptions);
  checkOptions('input()', options, 'shape', 'batchSize', 'batchShape', 'dtype');
  const { shape, batchSize = null, dtype = 'float32', name } = options;
  dtypeToEnum(dtype);
  if (Array.isArray(shape) === Array.isArray(options.batchShape)) {
    throw invalidArgument('input() needs either a shape or a batchShape, as an array');
  }
  const { batchShape = [batchSize, ...shape!] } = options;
  return new InputLayer({ batchShape, dtype, name }).output;
}
