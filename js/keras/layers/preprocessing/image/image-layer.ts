import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { transpose } from '../../../../ops/layout.js';
import { expandDims, squeeze } from '../../../../ops/shape.js';
import { Tensor } from '../../../../values/tensor.js';
import type { StoredConfig } from '../../../engine/config.js';
import type { Call } from '../../../engine/layer.js';
import { asDType } from '../../precision.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import { dimsOf } from '../tensors.js';

/** The settings that all layers for images have. */
export interface ImageConfig {
  dataFormat: 'channels_last' | 'channels_first';
  /** Only kept for Keras, since inputs with boxes are not supported. */
  boundingBoxFormat: string | null;
}

export const IMAGE_DEFAULTS = { dataFormat: 'channels_last', boundingBoxFormat: null };

/** A layer that takes an image or a batch of them, and gives floats. */
export abstract class ImageLayer<Config extends ImageConfig> extends PreprocessingLayer<Config> {
  /**
   * `images` is a batch of floats, with its channels last.
   * @internal
   */
  abstract transform(images: Tensor, training: boolean): Tensor;

  call(x: Tensor, { training }: Call): Tensor {
    if (!(x instanceof Tensor)) {
      throw invalidArgument('It takes images alone. Labels, boxes and masks are not supported');
    }
    const dataFormat = this.config.dataFormat ?? 'channels_last';
    requireChoice('dataFormat', dataFormat, ['channels_last', 'channels_first']);
    const floats = asDType(x, this.computeDType);
    if (!this.isActive(training)) return floats;
    const rank = dimsOf(x).length;
    if (rank !== 3 && rank !== 4) throw invalidArgument('It needs an image, or a batch of them');
    const swap = (images: Tensor, perm: number[]) =>
      dataFormat === 'channels_first' ? transpose(images, { perm }) : images;
    const batch = swap(rank === 3 ? expandDims(floats, 0) : floats, [0, 2, 3, 1]);
    const result = swap(asDType(this.transform(batch, training), floats.dtype), [0, 3, 1, 2]);
    return rank === 3 ? squeeze(result, { axis: 0 }) : result;
  }

  override getConfig(): StoredConfig {
    const config = super.getConfig();
    if (config.bounding_box_format === null) delete config.bounding_box_format;
    return config;
  }

  /**
   * Otherwise its input passes through.
   * @internal
   */
  protected isActive(_training: boolean): boolean {
    return true;
  }
}
