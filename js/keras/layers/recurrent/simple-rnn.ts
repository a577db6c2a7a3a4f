import { add } from '../../../ops/math-arithmetic.js';
import { factory } from '../../engine/factory.js';
import type { Stepper, StepOptions } from './cell.js';
import { CELL_SETTINGS, GatedCell, type CellSettings } from './gated-cell.js';
import { Recurrent } from './recurrent.js';
import { RECURRENT_SETTINGS, type RecurrentSettings } from './settings.js';

/** The settings of `SimpleRNNCell`. */
export interface SimpleRNNCellConfig extends CellSettings {
  units: number;
}

/** One step of a {@link SimpleRNN}. */
export class SimpleRNNCell extends GatedCell<SimpleRNNCellConfig> {
  static override readonly className = 'SimpleRNNCell';
  static override readonly defaults = { units: undefined, ...CELL_SETTINGS };
  readonly stateSize = this.config.units;
  /** @internal */
  protected readonly numGates = 1;

  /** @internal */
  begin(options: StepOptions): Stepper {
    const { fromInput, fromState, bias } = this.prepare(options);
    const [ofInput, ofState] = [fromInput(0, 1, bias), fromState(0, 1)];
    const step: Stepper['step'] = ([x], [h]) => {
      const next = this.activation(add(ofState(h), x));
      return [next, [next]];
    };
    return { project: (x) => [ofInput(x)], step, outputState: 0 };
  }
}

/** The settings of `SimpleRNN`. */
export interface SimpleRNNConfig extends SimpleRNNCellConfig, RecurrentSettings {}

/** At each step, `h = activation(x · kernel + h · recurrentKernel + bias)`. */
export class SimpleRNN extends Recurrent<SimpleRNNConfig> {
  static override readonly className = 'SimpleRNN';
  static override readonly defaults = { ...SimpleRNNCell.defaults, ...RECURRENT_SETTINGS };
  /** @internal */
  static override readonly upgrade = SimpleRNNCell.upgrade;
  readonly cell = this.addCell(SimpleRNNCell, 'simple_rnn_cell');
}

/** A {@link SimpleRNNCell}. */
export const simpleRNNCell = factory(SimpleRNNCell, 'units');

/** A {@link SimpleRNN} layer. */
export const simpleRNN = factory(SimpleRNN, 'units');
