// What a recurrent layer asks of its cell, whether it is one of ours or a user's.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { fill } from '../../../ops/fill.js';
import { Tensor } from '../../../values/tensor.js';
import { Layer, type Call } from '../../engine/layer.js';
import { instancesIn, type Dims, type Nested } from '../../engine/nested.js';
import { asDType } from '../precision.js';
import { sizesOf, type Size } from '../shapes.js';

/**
 * A layer that computes one step of a sequence. Its `call(x, { states, constants })` returns
 * `[output, newStates]`.
 */
export interface RNNCell extends Layer {
  /** Without the batch: the size of its one state, or the size or shape of each. */
  readonly stateSize: number | readonly (number | Readonly<Dims>)[];
  /** Needed in a stack of cells, if the output is not like the first state. */
  readonly outputSize?: number | readonly number[];
  /** The states before the first step. By default, zeros. */
  getInitialState?(batchSize: number | Tensor): Nested<Tensor>;
}

/**
 * A cell that is ready for one batch of sequences, with its weights read and its dropout drawn.
 * @internal
 */
export interface Stepper {
  /** The part that needs no state. It takes one step, or all of them with time first. */
  project(x: Tensor): Tensor[];
  step(projected: Tensor[], states: Tensor[]): [output: Tensor, states: Tensor[]];
  /** Which of the states is also the output, if that is known. */
  outputState?: number;
}

/** @internal */
export interface StepOptions {
  /** That of one step's input, with the batch. */
  stepShape: Size[];
  training: boolean;
  constants?: unknown;
}

/** One of our cells, which can do part of its work before the loop. */
export abstract class Cell<Config extends object = object> extends Layer<Config> {
  /** Without the batch, the size or shape of each state. */
  abstract readonly stateSize: RNNCell['stateSize'];

  /** @internal */
  abstract begin(options: StepOptions): Stepper;

  /**
   * Those of its states, with the batch.
   * @internal
   */
  stateShapesFor([batchSize]: Size[]): Size[][] {
    return stateShapesOf(this).map((shape) => [batchSize, ...(shape as number[])]);
  }

  /** @internal */
  override get parameters(): readonly string[] {
    return ['inputs', 'states', 'constants'];
  }

  call(x: Tensor, { states, training, constants }: Call): Nested<Tensor> {
    const { project, step } = this.begin({ stepShape: sizesOf(x), training, constants });
    return step(project(x), checkStates(this, states, 'It is given'));
  }
}

export function checkCell(cell: unknown): RNNCell {
  if (cell instanceof Layer && 'stateSize' in cell) return cell as RNNCell;
  const given = cell instanceof Layer ? `a ${cell.className}` : describeValue(cell);
  throw invalidArgument(`A cell must be a layer with a stateSize, but is ${given}`);
}

export function stateShapesOf({ stateSize, className }: RNNCell): Dims[] {
  const shapes = [stateSize].flat().map((size) => [size].flat());
  const isSize = (size: number | null) => size === null || (Number.isInteger(size) && size > 0);
  if (shapes.length > 0 && shapes.flat().every(isSize)) return shapes;
  throw invalidArgument(
    `The stateSize of ${className} must be one or more positive integers, ` +
      `but is ${describeValue(stateSize)}`,
  );
}

/** The tensors in `given`, if they fit the cell's states. `source` starts the message. */
export function checkStates(cell: RNNCell, given: unknown, source: string): Tensor[] {
  const [states, shapes] = [instancesIn(Tensor, given), stateShapesOf(cell)];
  const fits = ({ shape }: Tensor, index: number) =>
    shape?.length === shapes[index].length + 1 &&
    shapes[index].every((size, axis) => size === null || (shape[axis + 1] ?? size) === size);
  if (states.length === shapes.length && states.every(fits)) return states;
  const wanted = shapes.map((shape) => `[batch,${shape.map((size) => size ?? '?')}]`).join(', ');
  const found = states.map(({ shape }) => `[${shape?.map((size) => size ?? '?') ?? '...'}]`);
  throw invalidArgument(
    `${source} states of the shapes ${found.join(', ') || '(none)'}, but the cell's are ${wanted}`,
  );
}

export function initialStatesOf(cell: RNNCell, stepShape: Size[]): Tensor[] {
  const [batchSize] = stepShape;
  if (cell.getInitialState) {
    return checkStates(cell, cell.getInitialState(batchSize), 'getInitialState() gives');
  }
  const shapes =
    cell instanceof Cell
      ? cell.stateShapesFor(stepShape)
      : stateShapesOf(cell).map((shape) => [batchSize, ...(shape as number[])]);
  return shapes.map((shape) => fill(shape, 0, { dtype: cell.computeDType }));
}

/** @internal */
export function stepperOf(cell: RNNCell, options: StepOptions): Stepper {
  // A class that extends one of ours with a `call` of its own must have that called.
  if (cell instanceof Cell && cell.call === Cell.prototype.call) {
    const stepper = cell.begin(options);
    return { ...stepper, project: (x) => stepper.project(asDType(x, cell.computeDType)) };
  }
  const { training, constants } = options;
  return {
    project: (x) => [x],
    step([x], states) {
      const result = cell.invoke(x, { states, constants, training });
      if (!Array.isArray(result) || !(result[0] instanceof Tensor)) {
        throw invalidArgument(`The call() of ${cell.className} must return [output, states]`);
      }
      return [result[0], checkStates(cell, result.slice(1), 'The cell returns')];
    },
  };
}
