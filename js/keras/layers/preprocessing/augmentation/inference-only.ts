// Layers that a file may hold, and that pass images through at inference.

import { OpError } from '../../../../base/errors.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from '../image/image-layer.js';
import {
  Augmentation,
  AUGMENTATION_DEFAULTS,
  COLOR_DEFAULTS,
  type AugmentationConfig,
  type ColorConfig,
  type Factor,
} from './augmentation.js';
import { WARP_DEFAULTS, type WarpConfig } from './projection.js';

/** An augmentation layer that refuses training. */
export abstract class InferenceOnly<
  Config extends AugmentationConfig,
> extends Augmentation<Config> {
  /** @internal */
  transform(): Tensor {
    throw new OpError(
      'UNIMPLEMENTED',
      `${this.className} is not supported in training. Apply it with { training: false }, or leave it out`,
    );
  }
}

export interface AugMixConfig extends ColorConfig {
  numChains: number;
  chainDepth: number;
  alpha: number;
  allOps: boolean;
  interpolation: 'bilinear' | 'nearest';
}

/** Passes images through at inference, and refuses training. */
export class AugMix extends InferenceOnly<AugMixConfig> {
  static override readonly className = 'AugMix';
  static override readonly defaults = {
    ...COLOR_DEFAULTS,
    factor: 0.3,
    numChains: 3,
    chainDepth: 3,
    alpha: 1,
    allOps: true,
    interpolation: 'bilinear',
  };
}

/** Passes images through at inference, and refuses training. */
export class CutMix extends InferenceOnly<AugmentationConfig & { factor: Factor }> {
  static override readonly className = 'CutMix';
  static override readonly defaults = { factor: 1, ...AUGMENTATION_DEFAULTS };
}

/** Passes images through at inference, and refuses training. */
export class MixUp extends InferenceOnly<AugmentationConfig & { alpha: number }> {
  static override readonly className = 'MixUp';
  static override readonly defaults = { alpha: 0.2, ...AUGMENTATION_DEFAULTS };
}

/** Passes images through at inference, and refuses training. */
export class RandomElasticTransform extends InferenceOnly<
  ColorConfig & WarpConfig & { scale: Factor }
> {
  static override readonly className = 'RandomElasticTransform';
  static override readonly defaults = { ...COLOR_DEFAULTS, ...WARP_DEFAULTS, factor: 1, scale: 1 };
}

/** Passes images through. Inputs with boxes are not supported. */
export class MaxNumBoundingBoxes extends ImageLayer<
  ImageConfig & { maxNumber: number; fillValue: number }
> {
  static override readonly className = 'MaxNumBoundingBoxes';
  static override readonly defaults = { maxNumber: undefined, fillValue: -1, ...IMAGE_DEFAULTS };

  /** @internal */
  transform(images: Tensor): Tensor {
    return images;
  }
}

/** An {@link AugMix} layer. */
export const augMix = factory(AugMix);
/** A {@link CutMix} layer. */
export const cutMix = factory(CutMix);
/** A {@link MixUp} layer. */
export const mixUp = factory(MixUp);
/** A {@link RandomElasticTransform} layer. */
export const randomElasticTransform = factory(RandomElasticTransform);
/** A {@link MaxNumBoundingBoxes} layer. */
export const maxNumBoundingBoxes = factory(MaxNumBoundingBoxes, 'maxNumber');
