import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { resize } from '../../../../ops/image.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import { notInKeras3 } from '../../not-in-keras3.js';
import {
  cropToProportions,
  padToProportions,
  resizeImages,
  targetOf,
  type ImageSize,
  type ResizeMethod,
} from './geometry.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from './image-layer.js';

/** The settings of `Resizing`. */
export interface ResizingConfig extends ImageConfig, ImageSize {
  interpolation: ResizeMethod;
  /** Keeps the proportions by cropping. */
  cropToAspectRatio: boolean;
  /** Keeps the proportions by padding with `fillValue`. */
  padToAspectRatio: boolean;
  fillMode: 'constant';
  fillValue: number;
  antialias: boolean;
}

/** Resizes images. */
export class Resizing extends ImageLayer<ResizingConfig> {
  static override readonly className = 'Resizing';
  static override readonly defaults = {
    height: undefined,
    width: undefined,
    interpolation: 'bilinear',
    cropToAspectRatio: false,
    padToAspectRatio: false,
    fillMode: 'constant',
    fillValue: 0,
    antialias: false,
    ...IMAGE_DEFAULTS,
  };

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const interpolation = String(settings.interpolation ?? 'bilinear').toLowerCase();
    return { ...super.upgrade(settings, dialect), interpolation };
  }

  /** @internal */
  transform(images: Tensor): Tensor {
    const { interpolation, cropToAspectRatio, padToAspectRatio, fillValue } = this.config;
    const target = targetOf(this.config);
    requireChoice('fillMode', this.config.fillMode, ['constant']);
    if (cropToAspectRatio && padToAspectRatio) {
      throw invalidArgument('It cannot have both cropToAspectRatio and padToAspectRatio');
    }
    if (this.dialect === 'tfjs') {
      // TensorFlow.js never crops: there the setting only stops the corners from being aligned.
      const method = interpolation as 'bilinear' | 'nearest';
      return resize(images, target, {
        method,
        alignCorners: !cropToAspectRatio,
        halfPixelCenters: false,
      });
    }
    let framed = images;
    if (cropToAspectRatio) framed = cropToProportions(images, target);
    if (padToAspectRatio) framed = padToProportions(images, target, fillValue);
    return resizeImages(framed, target, interpolation, this.config.antialias);
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    const { interpolation } = this.config;
    if (this.dialect === 'tfjs')
      throw notInKeras3(this, 'samples the points that TensorFlow.js does');
    if (/gaussian|mitchell/.test(interpolation))
      throw notInKeras3(this, `interpolates by '${interpolation}'`);
    return super.getConfig();
  }
}

/** A {@link Resizing} layer. */
export const resizing = factory(Resizing, 'height', 'width');
