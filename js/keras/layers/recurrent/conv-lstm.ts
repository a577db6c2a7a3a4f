import { invalidArgument } from '../../../base/errors.js';
import { split } from '../../../ops/join-split.js';
import { add, floorDiv } from '../../../ops/math-arithmetic.js';
import { expandDims, squeeze } from '../../../ops/shape.js';
import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { choiceOf, knownSize, sizesFor, type Sizes } from '../checks.js';
import type { Size } from '../shapes.js';
import { CHANNELS_LAST, hasChannelsFirst, type SpatialConfig } from '../spatial.js';
import type { RNNCell, Stepper, StepOptions } from './cell.js';
import { MEMORY_SETTINGS, MemoryCell, type MemorySettings } from './lstm.js';
import { Recurrent } from './recurrent.js';
import { RECURRENT_SETTINGS, type RecurrentSettings } from './settings.js';

interface ConvLSTMCellConfig extends MemorySettings, SpatialConfig {
  /** The number of channels of the output. */
  filters: number;
  kernelSize: Sizes;
  /** Like `padding` and `dilationRate`, it is for the input. The state keeps its size. */
  strides: Sizes;
  padding: 'valid' | 'same';
  dilationRate: Sizes;
}

const CELL_DEFAULTS = {
  filters: undefined,
  kernelSize: undefined,
  strides: 1,
  padding: 'valid',
  ...CHANNELS_LAST,
  dilationRate: 1,
  ...MEMORY_SETTINGS,
};

interface Window {
  strides: number[];
  dilations: number[];
  padding: string;
}

class ConvLSTMCell extends MemoryCell<ConvLSTMCellConfig> {
  static override readonly className = 'ConvLSTMCell';
  static override readonly defaults = CELL_DEFAULTS;
  stateSize: Dims[] = [];
  protected override readonly channelAxis = hasChannelsFirst(this.config) ? 1 : -1;
  #window!: Window;
  // How much of each axis a window without padding cannot start in.
  #margins!: number[];

  protected override get width(): number {
    return this.config.filters;
  }

  protected override get numDropoutMasks(): number {
    return this.numGates;
  }

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    const { config, channelAxis } = this;
    const space = this.#spaceOf(shape);
    const [kernelSize, strides, dilations] = (
      ['kernelSize', 'strides', 'dilationRate'] as const
    ).map((name) => sizesFor(name, config[name], space.length));
    if (Math.max(...strides) > 1 && Math.max(...dilations) > 1) {
      throw invalidArgument('strides and dilationRate cannot both be above 1');
    }
    const padding = choiceOf('padding', config.padding, ['valid', 'same']);
    this.#window = { strides, dilations, padding };
    this.#margins = kernelSize.map((size, i) =>
      padding === 'same' ? 0 : (size - 1) * dilations[i],
    );
    const outputSpace = space.map((size, axis) => size && (this.#outputSize(size, axis) as number));
    this.stateSize = Array(2).fill(this.#withChannels(outputSpace, config.filters));
    this.addKernels(kernelSize, knownSize(shape, channelAxis));
  }

  override stateShapesFor(stepShape: Size[]): Size[][] {
    const space = this.#spaceOf(stepShape).map((size, axis) => this.#outputSize(size, axis));
    return Array(2).fill([stepShape[0], ...this.#withChannels(space, this.width)]);
  }

  begin(options: StepOptions): Stepper {
    const ones = this.#window.strides.map(() => 1);
    const { fromInput, fromState, bias } = this.prepare(
      options,
      this.#convolution(this.#window),
      this.#convolution({ strides: ones, dilations: ones, padding: 'same' }),
    );
    const [ofInput, ofState] = [fromInput(0, 4, bias), fromState(0, 4)];
    const axis = this.channelAxis;
    return {
      // A step's convolution is large enough by itself, and all steps' results would fill memory.
      project: (x) => [x],
      step: ([x], [h, c]) => this.remember(split(add(ofState(h), ofInput(x)), 4, { axis }), c),
      outputState: 0,
    };
  }

  #outputSize(size: Size, axis: number): Size {
    const [margin, stride] = [this.#margins[axis], this.#window.strides[axis]];
    if (typeof size !== 'number') return floorDiv(add(size, stride - 1 - margin), stride);
    if (size > margin) return Math.ceil((size - margin) / stride);
    throw invalidArgument(`Its kernel spans ${margin + 1}, but its input only ${size}`);
  }

  #spaceOf<T>(stepShape: T[]): T[] {
    return this.channelAxis === 1 ? stepShape.slice(2) : stepShape.slice(1, -1);
  }

  #withChannels<T>(space: T[], channels: T): T[] {
    return this.channelAxis === 1 ? [channels, ...space] : [...space, channels];
  }

  /** A sequence is an image of height 1. */
  #convolution({ strides, dilations, padding }: Window) {
    const rank = strides.length;
    const listed = (sizes: number[]) => [
      1,
      ...this.#withChannels(rank > 1 ? sizes : [1, ...sizes], 1),
    ];
    const space = rank === 3 ? 'DHW' : 'HW';
    const attrs = {
      strides: listed(strides),
      dilations: listed(dilations),
      padding: padding.toUpperCase(),
      data_format: this.channelAxis === 1 ? `NC${space}` : `N${space}C`,
    };
    const axis = this.channelAxis === 1 ? 2 : 1;
    return (x: Tensor, kernel: Tensor) =>
      rank > 1
        ? runOp(`Conv${rank}D`, [x, kernel], attrs)
        : squeeze(runOp('Conv2D', [expandDims(x, axis), expandDims(kernel, 0)], attrs), { axis });
  }
}

/** The settings of a layer such as {@link ConvLSTM2D}. */
export interface ConvLSTMConfig extends ConvLSTMCellConfig, RecurrentSettings {}

abstract class ConvLSTM extends Recurrent<ConvLSTMConfig> {
  static override readonly defaults = { ...CELL_DEFAULTS, ...RECURRENT_SETTINGS };
  /** @internal */
  static override readonly upgrade = ConvLSTMCell.upgrade;
  readonly cell: RNNCell = this.addCell(ConvLSTMCell, 'conv_lstm_cell');

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    super.build(shape);
    if (shape.slice(2).includes(null)) this.departure = 'takes inputs of any size';
  }
}

/** An LSTM over a sequence of rows, with convolutions in place of products. */
export class ConvLSTM1D extends ConvLSTM {
  static override readonly className = 'ConvLSTM1D';
  /** @internal */
  protected override readonly inputRank = 4;
}

/** An LSTM over a sequence of images, with convolutions in place of products. */
export class ConvLSTM2D extends ConvLSTM {
  static override readonly className = 'ConvLSTM2D';
  /** @internal */
  protected override readonly inputRank = 5;
}

/** An LSTM over a sequence of volumes, with convolutions in place of products. */
export class ConvLSTM3D extends ConvLSTM {
  static override readonly className = 'ConvLSTM3D';
  /** @internal */
  protected override readonly inputRank = 6;
}

/** A {@link ConvLSTM1D} layer. */
export const convLstm1d = factory(ConvLSTM1D, 'filters', 'kernelSize');

/** A {@link ConvLSTM2D} layer. */
export const convLstm2d = factory(ConvLSTM2D, 'filters', 'kernelSize');

/** A {@link ConvLSTM3D} layer. */
export const convLstm3d = factory(ConvLSTM3D, 'filters', 'kernelSize');
