import { describeValue, invalidArgument } from '../../../base/errors.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type LayerOptions } from '../../engine/layer.js';
import type { Nested } from '../../engine/nested.js';

/** The settings of `Pipeline`. */
export interface PipelineConfig {
  layers: readonly Layer[];
}

/** Applies layers one after another. Unlike a sequential model, it has no input of its own. */
export class Pipeline extends Layer<PipelineConfig> {
  static override readonly className = 'Pipeline';
  static override readonly defaults = { layers: undefined };
  /** In the order in which they are applied. */
  readonly layers: readonly Layer[];

  constructor(options: LayerOptions & PipelineConfig) {
    super(options);
    const { layers } = this.config;
    if (!Array.isArray(layers) || !layers.every((layer) => layer instanceof Layer)) {
      throw invalidArgument(
        `Pipeline needs an array of layers, but is given ${describeValue(layers)}`,
      );
    }
    this.layers = this.addLayer('layers', [...layers]);
  }

  /** @internal */
  override get takes(): 'any' {
    return 'any';
  }

  /** @internal */
  override get castsInputs(): boolean {
    return false;
  }

  call(inputs: Nested<Tensor>): Nested<Tensor> {
    return this.layers.reduce((x, layer) => layer.invoke(x) as Nested<Tensor>, inputs);
  }

  override getConfig(): StoredConfig {
    const { name, layers } = super.getConfig();
    return { name, layers };
  }
}

/** A {@link Pipeline} layer. */
export const pipeline = factory(Pipeline, 'layers');
