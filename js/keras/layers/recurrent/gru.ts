import { unstack } from '../../../ops/join-split.js';
import { add, mul, sub } from '../../../ops/math-arithmetic.js';
import type { Dialect, StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import type { Stepper, StepOptions } from './cell.js';
import { CELL_SETTINGS, GatedCell, type CellSettings } from './gated-cell.js';
import { Recurrent } from './recurrent.js';
import { RECURRENT_SETTINGS, type RecurrentSettings } from './settings.js';

/** The settings of `GRUCell`. */
export interface GRUCellConfig extends CellSettings {
  units: number;
  /** That of the gates. */
  recurrentActivation: ActivationOption;
  /** Whether the reset gate acts after the state's product, which then has a bias of its own. */
  resetAfter: boolean;
}

/** One step of a {@link GRU}. */
export class GRUCell extends GatedCell<GRUCellConfig> {
  static override readonly className = 'GRUCell';
  static override readonly defaults = {
    units: undefined,
    ...CELL_SETTINGS,
    recurrentActivation: 'sigmoid',
    resetAfter: true,
  };

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    // Files from before the setting have the other kind.
    const resetAfter = settings.resetAfter ?? dialect === 'keras3';
    return { ...GatedCell.upgrade(settings, dialect), resetAfter };
  }

  readonly stateSize = this.config.units;
  /** @internal */
  protected readonly numGates = 3;
  readonly #gate = getActivation(this.config.recurrentActivation, this, 'recurrent_activation');

  /** @internal */
  protected override get biasShape(): number[] {
    return this.config.resetAfter ? [2, 3 * this.width] : [3 * this.width];
  }

  /** @internal */
  begin(options: StepOptions): Stepper {
    const { resetAfter } = this.config;
    const { fromInput, fromState, bias } = this.prepare(options);
    const [inputBias, stateBias] = bias && resetAfter ? unstack(bias) : [bias];
    // With a product for each gate, its sum and activation are fused into it.
    const ofInput = [0, 1, 2].map((gate) => fromInput(gate, gate + 1, inputBias));
    const ofState = [0, 1, 2].map((gate) => fromState(gate, gate + 1, stateBias));
    const step: Stepper['step'] = (x, [h]) => {
      const [update, reset] = [0, 1].map((gate) => this.#gate(add(ofState[gate](h), x[gate])));
      const recalled = resetAfter ? mul(reset, ofState[2](h)) : ofState[2](mul(reset, h));
      const fresh = this.activation(add(recalled, x[2]));
      const next = add(mul(update, h), mul(sub(1, update), fresh));
      return [next, [next]];
    };
    return { project: (x) => ofInput.map((product) => product(x)), step, outputState: 0 };
  }
}

/** The settings of `GRU`. */
export interface GRUConfig extends GRUCellConfig, RecurrentSettings {}

/** A gated recurrent unit. */
export class GRU extends Recurrent<GRUConfig> {
  static override readonly className = 'GRU';
  static override readonly defaults = { ...GRUCell.defaults, ...RECURRENT_SETTINGS };
  /** @internal */
  static override readonly upgrade = GRUCell.upgrade;
  readonly cell = this.addCell(GRUCell, 'gru_cell');
}

/** A {@link GRUCell}. */
export const gruCell = factory(GRUCell, 'units');

/** A {@link GRU} layer. */
export const gru = factory(GRU, 'units');
