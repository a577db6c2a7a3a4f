import { describeValue, invalidArgument } from '../../../base/errors.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import type { LayerOptions } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import {
  Cell,
  checkCell,
  initialStatesOf,
  stateShapesOf,
  stepperOf,
  type RNNCell,
  type Stepper,
  type StepOptions,
} from './cell.js';

/** The settings of `StackedRNNCells`. */
export interface StackedRNNCellsConfig {
  cells: readonly RNNCell[];
}

/** Cells that act as one, each taking the output of the one before. */
export class StackedRNNCells extends Cell<StackedRNNCellsConfig> {
  static override readonly className = 'StackedRNNCells';
  static override readonly defaults = { cells: undefined };
  readonly cells: readonly RNNCell[];

  constructor(options: LayerOptions & StackedRNNCellsConfig) {
    super(options);
    const { cells } = this.config;
    if (!Array.isArray(cells) || cells.length === 0) {
      throw invalidArgument(`cells must be an array of cells, but is ${describeValue(cells)}`);
    }
    this.cells = this.addLayer('cells', cells.map(checkCell));
  }

  /** The shapes of all the cells' states, in one array. */
  get stateSize(): Dims[] {
    return this.#inStateOrder(this.cells).flatMap(stateShapesOf);
  }

  /** The states of all the cells before the first step. */
  getInitialState(batchSize: number | Tensor): Tensor[] {
    return this.#inStateOrder(this.cells).flatMap((cell) => initialStatesOf(cell, [batchSize]));
  }

  override build(shape: Dims): void {
    for (const cell of this.cells) {
      cell.ensureBuilt(shape);
      const { outputSize = stateShapesOf(cell)[0] } = cell;
      shape = [shape[0], ...[outputSize].flat()];
    }
  }

  /** @internal */
  begin(options: StepOptions): Stepper {
    const steppers = this.cells.map((cell) => stepperOf(cell, options));
    const step: Stepper['step'] = (projected, states) => {
      let output!: Tensor;
      const next = this.byCell(states).map((own, index) => {
        const stepper = steppers[index];
        [output, own] = stepper.step(index === 0 ? projected : stepper.project(output), own);
        return own;
      });
      return [output, this.#inStateOrder(next).flat()];
    };
    const { outputState } = steppers.at(-1)!;
    const indices = this.byCell([...this.stateSize.keys()]).at(-1)!;
    return {
      project: steppers[0].project,
      step,
      outputState: outputState === undefined ? undefined : indices[outputState],
    };
  }

  /**
   * Deals a flat array of states to the cells.
   * @internal
   */
  byCell<T>(states: readonly T[]): readonly T[][] {
    const rest = [...states];
    const take = (cell: RNNCell) => rest.splice(0, [cell.stateSize].flat().length);
    return this.#inStateOrder(this.#inStateOrder(this.cells).map(take));
  }

  /** TensorFlow.js has the last cell's states first. */
  #inStateOrder<T>(items: readonly T[]): readonly T[] {
    return this.dialect === 'tfjs' ? items.toReversed() : items;
  }
}

/** A flat array of states, arranged as Keras 3 takes them for that cell. */
export function groupStates(cell: RNNCell, states: unknown[]): readonly unknown[] {
  if (!(cell instanceof StackedRNNCells) || cell.dialect === 'tfjs') return states;
  const groups = cell.byCell(states);
  return groups.flat().length === states.length ? groups : states;
}

/** A {@link StackedRNNCells} layer. */
export const stackedRNNCells = factory(StackedRNNCells, 'cells');
