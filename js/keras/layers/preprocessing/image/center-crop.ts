import { range } from '../../../../ops/fill.js';
import { cropAndResize, resize } from '../../../../ops/image.js';
import { tile } from '../../../../ops/layout.js';
import { floorDiv } from '../../../../ops/math-arithmetic.js';
import { tensor } from '../../../../ops/creation.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import { knownSize } from '../../checks.js';
import { notInKeras3 } from '../../not-in-keras3.js';
import { dimsOf, sizeOf } from '../tensors.js';
import { cropOrEnlarge, likeBatch, targetOf, type ImageSize } from './geometry.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from './image-layer.js';

/** The settings of `CenterCrop`. */
export interface CenterCropConfig extends ImageConfig, ImageSize {}

/** TensorFlow.js samples the nearest pixels of a box, and stretches an image that is too small. */
function cropAsTfjs(images: Tensor, target: [number, number]): Tensor {
  const [height, width] = [1, 2].map((axis) => knownSize(dimsOf(images), axis));
  const top = Math.floor((height - target[0]) / 2);
  const left = Math.floor((width - target[1]) / 2) || Number(width !== target[1]);
  if (top < 0 || left < 0) return resize(images, target, { halfPixelCenters: false });
  const box = [top / height, left / width, (top + target[0]) / height, (left + target[1]) / width];
  const batch = sizeOf(images, 0);
  const boxes = tile(tensor([box]), [batch, 1]);
  const crops = cropAndResize(images, boxes, range(batch), target, { method: 'nearest' });
  return likeBatch(crops, images, target);
}

/** Keeps the middle of each image. One that is too small is enlarged. */
export class CenterCrop extends ImageLayer<CenterCropConfig> {
  static override readonly className = 'CenterCrop';
  static override readonly defaults = { height: undefined, width: undefined, ...IMAGE_DEFAULTS };

  /** @internal */
  transform(images: Tensor): Tensor {
    const target = targetOf(this.config);
    if (this.dialect === 'tfjs') return cropAsTfjs(images, target);
    return cropOrEnlarge(images, target, (slack) => floorDiv(slack, 2));
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    if (this.dialect === 'tfjs')
      throw notInKeras3(this, 'keeps the pixels that TensorFlow.js does');
    return super.getConfig();
  }
}

/** A {@link CenterCrop} layer. */
export const centerCrop = factory(CenterCrop, 'height', 'width');
