import { fill } from '../../../ops/fill.js';
import { concat, split } from '../../../ops/join-split.js';
import { add, mul } from '../../../ops/math-arithmetic.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { getInitializer, type InitializerOption } from '../../parts/initializers.js';
import type { Stepper, StepOptions } from './cell.js';
import { CELL_SETTINGS, GatedCell, type CellSettings } from './gated-cell.js';
import { Recurrent } from './recurrent.js';
import { RECURRENT_SETTINGS, type RecurrentSettings } from './settings.js';

/** The settings of every kind of LSTM. */
export interface MemorySettings extends CellSettings {
  /** That of the gates. */
  recurrentActivation: ActivationOption;
  /** Whether the forget gate's bias starts at 1. */
  unitForgetBias: boolean;
}

export const MEMORY_SETTINGS: MemorySettings = {
  ...CELL_SETTINGS,
  recurrentActivation: 'sigmoid',
  unitForgetBias: true,
};

/** The gates of an LSTM, whether products or convolutions feed them. */
export abstract class MemoryCell<Config extends MemorySettings> extends GatedCell<Config> {
  /** @internal */
  protected readonly numGates = 4;
  readonly #gate = getActivation(this.config.recurrentActivation, this, 'recurrent_activation');

  /** @internal */
  protected override get biasInitializer(): InitializerOption {
    const { biasInitializer, unitForgetBias } = this.config;
    if (!unitForgetBias) return biasInitializer;
    return ([size], options) => {
      // The forget gate is the second of the last four blocks.
      const [draw, { width }] = [getInitializer(biasInitializer), this];
      const ones = fill([width], 1, options);
      return concat([draw([size - 3 * width], options), ones, draw([2 * width], options)], 0);
    };
  }

  /**
   * The step from the sums of the four gates and the memory before.
   * @internal
   */
  protected remember([input, forget, fresh, output]: Tensor[], memory: Tensor): [Tensor, Tensor[]] {
    const c = add(mul(this.#gate(forget), memory), mul(this.#gate(input), this.activation(fresh)));
    const h = mul(this.#gate(output), this.activation(c));
    return [h, [h, c]];
  }
}

/** The settings of `LSTMCell`. */
export interface LSTMCellConfig extends MemorySettings {
  units: number;
}

/** One step of an {@link LSTM}. */
export class LSTMCell extends MemoryCell<LSTMCellConfig> {
  static override readonly className = 'LSTMCell';
  static override readonly defaults = { units: undefined, ...MEMORY_SETTINGS };
  readonly stateSize = [this.config.units, this.config.units];

  /** @internal */
  begin(options: StepOptions): Stepper {
    const { fromInput, fromState, bias } = this.prepare(options);
    const [ofInput, ofState] = [fromInput(0, 4, bias), fromState(0, 4)];
    return {
      project: (x) => [ofInput(x)],
      step: ([x], [h, c]) => this.remember(split(add(ofState(h), x), 4, { axis: 1 }), c),
      outputState: 0,
    };
  }
}

/** The settings of `LSTM`. */
export interface LSTMConfig extends LSTMCellConfig, RecurrentSettings {}

/** Long short-term memory. Its states are the output and the memory. */
export class LSTM extends Recurrent<LSTMConfig> {
  static override readonly className = 'LSTM';
  static override readonly defaults = { ...LSTMCell.defaults, ...RECURRENT_SETTINGS };
  /** @internal */
  static override readonly upgrade = LSTMCell.upgrade;
  readonly cell = this.addCell(LSTMCell, 'lstm_cell');
}

/** An {@link LSTMCell}. */
export const lstmCell = factory(LSTMCell, 'units');

/** An {@link LSTM} layer. */
export const lstm = factory(LSTM, 'units');
