import { describeValue, invalidArgument } from '../../../base/errors.js';
import { concat } from '../../../ops/join-split.js';
import { reverse } from '../../../ops/layout.js';
import { add, mul } from '../../../ops/math-arithmetic.js';
import { leavesOf, mapLeaves } from '../../../trace/nest.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call, type CallOptions, type LayerOptions } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import type { Dims, Nested } from '../../engine/nested.js';
import { asDType } from '../precision.js';
import { without } from '../stored-settings.js';
import { Recurrent } from './recurrent.js';
import { separateStates } from './settings.js';
import { groupStates } from './stacked-cells.js';

const MERGES = {
  concat: (a: Tensor, b: Tensor) => concat([a, b], -1),
  sum: (a: Tensor, b: Tensor) => add(a, b),
  ave: (a: Tensor, b: Tensor) => mul(add(a, b), 0.5),
  mul: (a: Tensor, b: Tensor) => mul(a, b),
};

/** The settings of `Bidirectional`. */
export interface BidirectionalConfig {
  /** A recurrent layer. It is copied for each direction, unless there is a `backwardLayer`. */
  layer: Recurrent;
  /** With `null`, both outputs are returned. */
  mergeMode: 'concat' | 'sum' | 'ave' | 'mul' | null;
  /** A layer with `goBackwards`. */
  backwardLayer: Recurrent | null;
  /** If the inputs are one array, how many at its end are constants for the cells. */
  numConstants: number;
}

/** A layer with the same settings and no weights yet. Layers among its settings are copied too. */
function copyOf<L extends Layer>(layer: L, changes: object = {}): L {
  const { name, trainable, policy, config, dialect } = layer;
  const settings = mapLeaves(config, (leaf) => (leaf instanceof Layer ? copyOf(leaf) : leaf));
  const type = layer.constructor as new (options: object) => L;
  const copy = new type({
    ...(settings as object),
    name,
    trainable,
    dtype: policy.name,
    ...changes,
  });
  copy.dialect = dialect;
  return copy;
}

function checkRecurrent(layer: unknown, setting: string): Recurrent {
  if (layer instanceof Recurrent) return layer;
  const given = layer instanceof Layer ? `a ${layer.className}` : describeValue(layer);
  throw invalidArgument(`Bidirectional's ${setting} must be a recurrent layer, but is ${given}`);
}

function directionsOf({ layer, backwardLayer }: BidirectionalConfig): Recurrent[] {
  const { name, config, options } = checkRecurrent(layer, 'layer');
  if (!backwardLayer) {
    return ['forward', 'backward'].map((direction, index) =>
      copyOf(layer, {
        name: `${direction}_${name.replace(/^forward_/, '')}`,
        goBackwards: index === 0 ? config.goBackwards : !config.goBackwards,
        activityRegularizer: options.activityRegularizer,
      }),
    );
  }
  const other = checkRecurrent(backwardLayer, 'backwardLayer').config;
  if (other.goBackwards === config.goBackwards) {
    throw invalidArgument("Bidirectional's two layers must differ in goBackwards");
  }
  for (const key of ['stateful', 'returnSequences', 'returnState', 'timeMajor'] as const) {
    if (other[key] === config[key]) continue;
    throw invalidArgument(`Bidirectional's two layers must agree in ${key}`);
  }
  return [layer, backwardLayer];
}

const halvesOf = <T>(items: readonly T[]) => [
  items.slice(0, items.length / 2),
  items.slice(items.length / 2),
];

/** Runs a recurrent layer in both directions. Of the states, the forward layer's come first. */
export class Bidirectional extends Layer<BidirectionalConfig> {
  static override readonly className = 'Bidirectional';
  static override readonly defaults = {
    layer: undefined,
    mergeMode: 'concat',
    backwardLayer: null,
    numConstants: 0,
  };
  override supportsMasking = true;
  readonly forwardLayer: Recurrent;
  readonly backwardLayer: Recurrent;

  constructor(options: LayerOptions & Partial<BidirectionalConfig>) {
    super(options);
    const { mergeMode } = this.config;
    if (mergeMode !== null && !Object.hasOwn(MERGES, mergeMode)) {
      throw invalidArgument(
        `mergeMode must be ${Object.keys(MERGES).join(', ')} or null, but is ${describeValue(mergeMode)}`,
      );
    }
    const [forward, backward] = directionsOf(this.config);
    this.forwardLayer = this.addLayer('forward_layer', forward);
    this.backwardLayer = this.addLayer('backward_layer', backward);
    for (const layer of this.#both) layer.zeroesMasked = layer.config.returnSequences;
  }

  /** What a stateful layer keeps between calls. */
  get states(): readonly Variable[] {
    return this.#both.flatMap(({ states }) => states);
  }

  /** Sets the states of a stateful layer to zeros, or to one value each. */
  resetStates(values?: readonly Operand[]): void {
    const halves = Array.isArray(values) ? halvesOf(values) : [values, values];
    this.#both.forEach((layer, index) => layer.resetStates(halves[index]));
  }

  override build(shape: Dims): void {
    for (const layer of this.#both) layer.ensureBuilt(shape);
  }

  call(x: Tensor, { initialState, ...call }: Call): Nested<Tensor> {
    const { returnSequences, timeMajor } = this.forwardLayer.config;
    const initial = initialState ? halvesOf(initialState as unknown[]) : [];
    const [[forward, ...forwardStates], [reversed, ...backwardStates]] = this.#both.map(
      (layer, i) => [layer.invoke(x, { ...call, initialState: initial[i] })].flat() as Tensor[],
    );
    const backward = returnSequences ? reverse(reversed, [timeMajor ? 0 : 1]) : reversed;
    const { computeDType: dtype, config } = this;
    const [a, b] = [forward, backward].map((y) => asDType(y, dtype));
    const outputs = config.mergeMode === null ? [a, b] : [MERGES[config.mergeMode](a, b)];
    outputs.push(...forwardStates, ...backwardStates);
    return outputs.length === 1 ? outputs[0] : outputs;
  }

  override computeMask(x: Tensor, call: Call): Mask {
    const mask = this.forwardLayer.computeMask(x, call);
    return this.config.mergeMode === null ? [mask, mask] : mask;
  }

  override getConfig(): StoredConfig {
    const [layer, backward_layer] = this.#both.map((each) => each.serialize());
    return { ...without(super.getConfig(), 'num_constants'), layer, backward_layer };
  }

  /** @internal */
  override get parameters(): readonly string[] {
    return this.forwardLayer.parameters;
  }

  /** @internal */
  override invoke(given: unknown, options: CallOptions = {}): unknown {
    const [x, named] = separateStates(given, options, this.config.numConstants);
    if (!named.initialState) return super.invoke(x, named);
    const halves = halvesOf(leavesOf(named.initialState));
    const initialState = this.#both.flatMap(({ cell }, index) => groupStates(cell, halves[index]));
    return super.invoke(x, { ...named, initialState });
  }

  get #both(): Recurrent[] {
    return [this.forwardLayer, this.backwardLayer];
  }
}

/** A {@link Bidirectional} layer. */
export const bidirectional = factory(Bidirectional, 'layer');
