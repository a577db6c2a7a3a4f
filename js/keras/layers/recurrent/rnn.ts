import type { Dialect, StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { COMMON_OPTIONS } from '../../engine/layer-options.js';
import { notInKeras3 } from '../not-in-keras3.js';
import { checkCell, type RNNCell } from './cell.js';
import { GatedCell } from './gated-cell.js';
import { Recurrent } from './recurrent.js';
import { RECURRENT_SETTINGS, type RecurrentSettings } from './settings.js';
import { StackedRNNCells } from './stacked-cells.js';

/** The settings of `RNN`. */
export interface RNNConfig extends RecurrentSettings {
  /** Several are stacked. */
  cell: RNNCell | readonly RNNCell[];
  /** If the inputs are one array, how many at its end are constants for the cell. */
  numConstants: number;
}

const firstOf = (cell: RNNCell) => (cell instanceof StackedRNNCells ? cell.cells[0] : cell);

/**
 * Takes any cell through a sequence. A call may be given an `initialState`, and `constants` for the
 * cell.
 *
 * @example
 * class Total extends tl.keras.Layer {
 *   stateSize = 3;
 *   call(x, { states }) { const sum = tl.add(x, states[0]); return [sum, [sum]]; }
 * }
 * tl.keras.layers.rnn(new Total(), { returnSequences: true });
 */
export class RNN extends Recurrent<RNNConfig> {
  static override readonly className = 'RNN';
  static override readonly defaults = { cell: undefined, ...RECURRENT_SETTINGS, numConstants: 0 };

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    // TensorFlow.js repeats the cell's settings among the layer's.
    const isOwn = (key: string) => key in RNN.defaults || COMMON_OPTIONS.includes(key);
    const entries = Object.entries(settings);
    return Object.fromEntries(entries.filter(([key]) => dialect !== 'tfjs' || isOwn(key)));
  }

  readonly cell: RNNCell = this.addLayer('cell', this.#asOneCell(this.config.cell));
  /** @internal */
  protected override readonly inputRank = firstOf(this.cell) instanceof GatedCell ? 3 : undefined;

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    const { cell, config, calls } = this;
    const showsStates = config.returnState || calls.some(({ options }) => options.initialState);
    if (cell instanceof StackedRNNCells && cell.dialect === 'tfjs' && showsStates) {
      throw notInKeras3(this, "has its last cell's states first");
    }
    if (calls.some(({ options }) => options.constants)) throw notInKeras3(this, 'takes constants');
    return { ...super.getConfig(), cell: cell.serialize() };
  }

  #asOneCell(cell: RNNConfig['cell']): RNNCell {
    if (!Array.isArray(cell)) return checkCell(cell);
    return new StackedRNNCells({ cells: cell, dtype: this.policy.name });
  }
}

/** An {@link RNN} layer. */
export const rnn = factory(RNN, 'cell');
