// Augmentation that turns, zooms, shifts or slants images.

import { zerosLike } from '../../../../ops/fill.js';
import { stack } from '../../../../ops/join-split.js';
import { add, mul, sub } from '../../../../ops/math-arithmetic.js';
import { negative } from '../../../../ops/math-functions.js';
import { greater, where } from '../../../../ops/math-logic.js';
import { cos, sin } from '../../../../ops/math-trigonometry.js';
import { reshape } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import { toBounds, type Bounds } from '../image/pixels.js';
import { Augmentation, factorOf, SIGNED_UNIT, UNIT, type Factor } from './augmentation.js';
import {
  project,
  projectAboutCenter,
  rowsOf,
  SAMPLING_DEFAULTS,
  spansOf,
  WARP_DEFAULTS,
  type SamplingConfig,
  type WarpConfig,
} from './projection.js';

/** The settings of `RandomRotation`. */
export interface RandomRotationConfig extends WarpConfig {
  /** In whole turns, anticlockwise. */
  factor: Factor;
}

/** Turns each image about its middle. */
export class RandomRotation extends Augmentation<RandomRotationConfig> {
  static override readonly className = 'RandomRotation';
  static override readonly defaults = { factor: undefined, ...WARP_DEFAULTS };
  readonly #turns = factorOf(this.config, 'factor', [-Infinity, Infinity]);

  /** @internal */
  transform(images: Tensor): Tensor {
    const angle = mul(this.draw(images, this.#turns)[0], 2 * Math.PI);
    const [cosine, sine] = [cos(angle), sin(angle)];
    return projectAboutCenter(images, [cosine, negative(sine), sine, cosine], this.config);
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    // Keras 3 takes more than a turn only as a pair.
    return { ...super.getConfig(), factor: [...this.#turns] };
  }
}

/** The settings of `RandomZoom`. */
export interface RandomZoomConfig extends WarpConfig {
  /** Positive amounts zoom out. */
  heightFactor: Factor;
  /** By default, the proportions are kept. */
  widthFactor: Factor | null;
}

/** Zooms each image in or out. */
export class RandomZoom extends Augmentation<RandomZoomConfig> {
  static override readonly className = 'RandomZoom';
  static override readonly defaults = {
    heightFactor: undefined,
    widthFactor: null,
    ...WARP_DEFAULTS,
  };
  readonly #amounts = [
    factorOf(this.config, 'heightFactor', SIGNED_UNIT),
    ...(this.config.widthFactor === null
      ? []
      : [factorOf(this.config, 'widthFactor', [-1, Infinity])]),
  ];

  /** @internal */
  transform(images: Tensor): Tensor {
    const [down, across = down] = this.draw(images, ...this.#amounts).map((each) => add(each, 1));
    return projectAboutCenter(images, [across, 0, 0, down], this.config);
  }
}

/** The settings of `RandomTranslation`. */
export interface RandomTranslationConfig extends WarpConfig {
  /** As a share of the height, downwards. */
  heightFactor: Factor;
  /** As a share of the width, to the right. */
  widthFactor: Factor;
}

/** Shifts each image. */
export class RandomTranslation extends Augmentation<RandomTranslationConfig> {
  static override readonly className = 'RandomTranslation';
  static override readonly defaults = {
    heightFactor: undefined,
    widthFactor: undefined,
    ...WARP_DEFAULTS,
  };
  readonly #shares = (['widthFactor', 'heightFactor'] as const).map((name) =>
    factorOf(this.config, name, SIGNED_UNIT),
  );

  /** @internal */
  transform(images: Tensor): Tensor {
    const spans = spansOf(images);
    const [x, y] = this.draw(images, ...this.#shares).map((share, i) =>
      negative(mul(share, spans[i])),
    );
    return project(images, rowsOf([1, 0, x, 0, 1, y, 0, 0]), this.config);
  }
}

/** The settings of `RandomShear`. */
export interface RandomShearConfig extends WarpConfig {
  xFactor: Factor;
  yFactor: Factor;
}

/** Shears each image, in either direction. */
export class RandomShear extends Augmentation<RandomShearConfig> {
  static override readonly className = 'RandomShear';
  static override readonly defaults = { xFactor: 0, yFactor: 0, ...WARP_DEFAULTS };
  readonly #slopes = (['xFactor', 'yFactor'] as const).map((name) =>
    factorOf(this.config, name, SIGNED_UNIT),
  );

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const plain = super.upgrade(settings, dialect);
    // Keras writes a number as `[-number, number]`, which it refuses to read.
    for (const name of ['xFactor', 'yFactor']) {
      const [low, high] = Array.isArray(plain[name]) ? toBounds(name, plain[name]) : [0, 0];
      if (low < 0 && low === -high) plain[name] = high;
    }
    return plain;
  }

  /** @internal */
  transform(images: Tensor): Tensor {
    const [coin, ...slopes] = this.draw(images, UNIT, ...this.#slopes);
    const [x, y] = slopes.map((slope) => where(greater(coin, 0.5), negative(slope), slope));
    return project(images, rowsOf([1, x, 0, y, 1, 0, 0, 0]), this.config);
  }
}

/** The settings of `RandomPerspective`. */
export interface RandomPerspectiveConfig extends SamplingConfig {
  /** The chance that an image is changed. */
  factor: Factor;
  /** How far the corners may move, from 0 to 1. */
  scale: number;
}

/** Moves the corners of each image. */
export class RandomPerspective extends Augmentation<RandomPerspectiveConfig> {
  static override readonly className = 'RandomPerspective';
  static override readonly defaults = { factor: 1, scale: 1, ...SAMPLING_DEFAULTS };
  readonly #chances = factorOf(this.config, 'factor', UNIT);
  readonly #scale = factorOf(this.config, 'scale', UNIT)[1];

  /** @internal */
  transform(images: Tensor): Tensor {
    const [right, bottom] = spansOf(images).map((span) => sub(span, 1));
    const corners = [
      [0, 0],
      [right, 0],
      [0, bottom],
      [right, bottom],
    ];
    const stretches = Array<Bounds>(8).fill([1 - this.#scale / 2, 1 + this.#scale / 2]);
    return this.sometimes(images, this.#chances, stretches, (...drawn) => {
      // Two equations for each corner, which say that its new place maps to its old one.
      const equations = corners.flatMap((corner, i) => {
        const [x, y] = corner.map((old, axis) => mul(drawn[2 * i + axis], old));
        const [u, v] = corner.map((old) => [
          ...[x, y].map((each) => negative(mul(each, old))),
          add(zerosLike(x), old),
        ]);
        return [rowsOf([x, y, 1, 0, 0, 0, ...u]), rowsOf([0, 0, 0, x, y, 1, ...v])];
      });
      const system = stack(equations, { axis: 1 });
      const maps = runOp('MatrixSolve', [system.slice('..., :8'), system.slice('..., 8:')]);
      return project(images, reshape(maps, [-1, 8]), { ...this.config, fillMode: 'constant' });
    });
  }
}

/** A {@link RandomRotation} layer. */
export const randomRotation = factory(RandomRotation, 'factor');
/** A {@link RandomZoom} layer. */
export const randomZoom = factory(RandomZoom, 'heightFactor');
/** A {@link RandomTranslation} layer. */
export const randomTranslation = factory(RandomTranslation, 'heightFactor', 'widthFactor');
/** A {@link RandomShear} layer. */
export const randomShear = factory(RandomShear);
/** A {@link RandomPerspective} layer. */
export const randomPerspective = factory(RandomPerspective);
