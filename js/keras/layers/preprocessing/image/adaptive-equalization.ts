import { constant, zeros } from '../../../../ops/creation.js';
import { range } from '../../../../ops/fill.js';
import { gather } from '../../../../ops/gather.js';
import { pad, transpose } from '../../../../ops/layout.js';
import { add, div, minimum, mul, sub } from '../../../../ops/math-arithmetic.js';
import { cast } from '../../../../ops/math-functions.js';
import { equal, where } from '../../../../ops/math-logic.js';
import { cumsum } from '../../../../ops/math-scans.js';
import { reduceMean } from '../../../../ops/reductions.js';
import { reshape } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { knownSize, requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { dimsOf, sizeOf } from '../tensors.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from './image-layer.js';
import { asBytes, blend, BYTE_RANGE, clipTo, rangeOf, type ValueRangeConfig } from './pixels.js';

/** The settings of `ContrastLimitedAdaptiveHistogramEqualization`. */
export interface AdaptiveEqualizationConfig extends ImageConfig, ValueRangeConfig {
  /** The most that a level may count, as a multiple of the mean. 0 sets no limit. */
  clipLimit: number;
  /** The numbers of rows and of columns of tiles. */
  tileGridSize: readonly [number, number];
}

const LEVELS = 256;

/** For each row of `tiles`, what every level becomes. */
function levelMaps(tiles: Tensor, area: number, clipLimit: number): Tensor {
  let counts = runOp('DenseBincount', [tiles, LEVELS, zeros([0])]);
  if (clipLimit > 0) {
    const clipped = minimum(counts, (clipLimit * area) / LEVELS);
    counts = add(clipped, reduceMean(sub(counts, clipped), { axis: -1, keepDims: true }));
  }
  const totals = cumsum(counts, { axis: -1 });
  const darkest = totals.slice(':, :1');
  const rest = sub(area, darkest);
  return clipTo(div(mul(sub(totals, darkest), 255), where(equal(rest, 0), 1, rest)), BYTE_RANGE);
}

/** Along one axis, the offsets of the two tiles that each pixel lies between, and the later one's share. */
function neighbours(size: number, numTiles: number, stride: number, shape: number[]) {
  const tileSize = Math.ceil(size / numTiles);
  const places = Array.from({ length: size }, (_, pixel) => pixel / tileSize - 0.5);
  const offsets = [0, 1].map((step) => {
    const tiles = places.map((at) => Math.min(Math.max(Math.floor(at) + step, 0), numTiles - 1));
    return constant(
      tiles.map((tile) => tile * stride),
      { dtype: 'int32', shape },
    );
  });
  return {
    offsets,
    shares: constant(
      places.map((at) => at - Math.floor(at)),
      { dtype: 'float32', shape },
    ),
  };
}

/** Equalizes the histogram of each tile, and blends between tiles, at inference too. */
export class ContrastLimitedAdaptiveHistogramEqualization extends ImageLayer<AdaptiveEqualizationConfig> {
  static override readonly className = 'ContrastLimitedAdaptiveHistogramEqualization';
  static override readonly defaults = {
    valueRange: BYTE_RANGE,
    clipLimit: 4,
    tileGridSize: [8, 8],
    ...IMAGE_DEFAULTS,
  };

  /** @internal */
  transform(images: Tensor): Tensor {
    return asBytes(asDType(images, 'float32'), rangeOf(this.config), (bytes) =>
      this.#equalize(bytes),
    );
  }

  #equalize(images: Tensor): Tensor {
    const [height, width, channels] = [1, 2, 3].map((axis) => knownSize(dimsOf(images), axis));
    const [rows, columns] = [this.config.tileGridSize].flat();
    for (const tileGridSize of [rows, columns]) requireCounts({ tileGridSize });
    const [tileHeight, tileWidth] = [Math.ceil(height / rows), Math.ceil(width / columns)];
    const levels = cast(clipTo(images, BYTE_RANGE), 'int32');
    const margins = [0, rows * tileHeight - height, columns * tileWidth - width, 0];
    const padded = pad(
      levels,
      margins.map((after) => [0, after]),
      { mode: 'SYMMETRIC' },
    );
    const grid = reshape(padded, [-1, rows, tileHeight, columns, tileWidth, channels]);
    const area = tileHeight * tileWidth;
    const tiles = reshape(transpose(grid, { perm: [0, 1, 3, 5, 2, 4] }), [-1, area]);
    const maps = reshape(levelMaps(tiles, area, this.config.clipLimit), [-1]);

    const perTile = channels * LEVELS;
    const ofImage = reshape(mul(range(sizeOf(images, 0)), rows * columns * perTile), [-1, 1, 1, 1]);
    const start = add(add(levels, ofImage), mul(range(channels), LEVELS));
    const down = neighbours(height, rows, columns * perTile, [height, 1, 1]);
    const across = neighbours(width, columns, perTile, [width, 1]);
    const [upper, lower] = down.offsets.map((row) => {
      const [left, right] = across.offsets.map((column) =>
        gather(maps, add(start, add(row, column))),
      );
      return blend(left, right, across.shares);
    });
    return blend(upper, lower, down.shares);
  }
}

/** A {@link ContrastLimitedAdaptiveHistogramEqualization} layer. */
export const contrastLimitedAdaptiveHistogramEqualization = factory(
  ContrastLimitedAdaptiveHistogramEqualization,
);
