import type { DType } from '../../../../base/dtype.js';
import { describeValue, invalidArgument, OpError } from '../../../../base/errors.js';
import { requireSettings } from '../../../../base/settings.js';
import { runOp } from '../../../../values/dispatch.js';
import { eagerly } from '../../../../values/lifetime.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig, StoredExtras } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import type { LayerOptions } from '../../../engine/layer.js';
import { isFloat } from '../../../engine/policy.js';
import { requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { adaptTo, type AdaptData, type Adapted } from '../adapt.js';
import { encode, EncodingLayer, type EncodingConfig } from '../categorical/encoding-layer.js';
import { provided } from '../tensors.js';
import { addSamples, boundariesOf, EMPTY_SUMMARY } from './quantile-summary.js';

/** The settings of `Discretization`. */
export interface DiscretizationConfig extends EncodingConfig {
  /** In ascending order. A bin includes its lower boundary. */
  binBoundaries: readonly number[] | null;
  /** How many `adapt` makes, with about as many samples in each. */
  numBins: number | null;
  /** The error that `adapt` may make, as a share of the samples. */
  epsilon: number;
}

/** Gives each number the index of its bin. */
export class Discretization extends EncodingLayer<DiscretizationConfig> {
  static override readonly className = 'Discretization';
  static override readonly defaults = {
    binBoundaries: null,
    numBins: null,
    epsilon: 0.01,
    outputMode: 'int',
    sparse: false,
  };
  #boundaries = this.config.binBoundaries;

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const { bins, ...rest } = super.upgrade(settings, dialect);
    return { [Array.isArray(bins) ? 'binBoundaries' : 'numBins']: bins, ...rest };
  }

  constructor(options?: LayerOptions & Partial<DiscretizationConfig>) {
    super(options);
    const { binBoundaries, numBins, epsilon } = this.config;
    requireSettings('a positive number', { epsilon });
    if (numBins !== null) requireCounts({ numBins });
    else if (binBoundaries === null) {
      throw invalidArgument('Discretization needs binBoundaries or numBins');
    }
    if (binBoundaries !== null && !Array.isArray(binBoundaries)) {
      throw invalidArgument(
        `binBoundaries must be an array, but is ${describeValue(binBoundaries)}`,
      );
    }
  }

  /** Those that were given or adapted, or `null`. */
  get binBoundaries(): number[] | null {
    return this.#boundaries && [...this.#boundaries];
  }

  /** @internal */
  override get castsInputs(): boolean {
    return this.dialect === 'keras3' ? isFloat(this.computeDType) : isFloat(this.outputDType);
  }

  /** @internal */
  override get outputDType(): DType {
    return this.mode === 'int' && this.dialect === 'keras3' ? 'int32' : super.outputDType;
  }

  call(x: Tensor): Tensor {
    const numbers = /^(float|int)(32|64)$/.test(x.dtype) ? x : asDType(x, 'float64');
    const boundaries = this.#boundaries;
    const found = runOp('Bucketize', [numbers], { boundaries: boundaries ?? [] });
    const problem = `The layer '${this.name}' has no bins. Call adapt() first`;
    const depth = boundaries ? boundaries.length + 1 : this.config.numBins!;
    const bins = boundaries ? found : provided(found, false, problem);
    return encode(bins, { mode: this.mode, depth, dtype: this.outputDType });
  }

  /** Sets the boundaries to quantiles of `data`. */
  adapt<Data extends AdaptData>(data: Data): Adapted<Data> {
    const { numBins, epsilon } = this.config;
    if (numBins === null) this.refuseAdapting('since it has no numBins');
    let summary = EMPTY_SUMMARY;
    return adaptTo(data, {
      dtype: 'float32',
      add: (batch) => void (summary = addSamples(summary, batch.data() as Float32Array, epsilon)),
      finish: () => this.#setBoundaries(boundariesOf(summary, numBins)),
    });
  }

  /**
   * Keras 2 stores the summary of the data, and not the boundaries.
   * @internal
   */
  override loadStored(stored: StoredExtras): void {
    const summary = this.#boundaries ? undefined : stored.array('0');
    if (!summary || summary.shape[1] === 0) return;
    if (summary.shape.length !== 2 || summary.shape[0] !== 2) {
      throw new OpError('DATA_LOSS', `The summary of the layer '${this.name}' must have two rows`);
    }
    const [values, weights] = eagerly(() => summary.read('float32').array()) as number[][];
    this.#setBoundaries(boundariesOf({ values, weights }, this.config.numBins!));
  }

  /** @internal */
  override get roleInH5(): string | undefined {
    return this.#boundaries ? undefined : 'summary';
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    // Keras 3's takes no `trainable`, and casts its inputs to its dtype.
    const { trainable: _, ...config } = super.getConfig();
    const dtype = isFloat(this.computeDType) ? this.policy.name : 'float32';
    return { ...config, dtype, bin_boundaries: this.binBoundaries };
  }

  #setBoundaries(boundaries: number[]): void {
    this.#boundaries = boundaries;
    this.markChanged();
  }
}

/** A {@link Discretization} layer. */
export const discretization = factory(Discretization);
