import { describeValue, invalidArgument } from '../../../base/errors.js';
import { stack, unstack } from '../../../ops/join-split.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { reduceAny } from '../../../ops/reductions.js';
import { leavesOf } from '../../../trace/nest.js';
import { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call, type LayerOptions } from '../../engine/layer.js';
import { maskOf, withMask, type Mask } from '../../engine/masks.js';
import { instancesIn, mapInstances, type Dims, type Nested } from '../../engine/nested.js';
import { requireRank } from '../checks.js';
import { reshapeTo, sizesOf } from '../shapes.js';

/** The settings of `TimeDistributed`. */
export interface TimeDistributedConfig {
  /** A layer, or a model. */
  layer: Layer | { readonly layers: readonly unknown[] };
}

/** Makes one axis of the batch and time. */
function fold(x: Tensor): Tensor {
  const [batch, length, ...rest] = sizesOf(x);
  const areKnown = typeof batch === 'number' && typeof length === 'number';
  return reshapeTo(x, [areKnown ? batch * length : mul(batch, length), ...rest]);
}

/** Applies one layer to every step of a sequence. */
export class TimeDistributed extends Layer<TimeDistributedConfig> {
  static override readonly className = 'TimeDistributed';
  static override readonly defaults = { layer: undefined };
  override supportsMasking = true;
  readonly layer: Layer;

  constructor(options: LayerOptions & TimeDistributedConfig) {
    super(options);
    const given = this.config.layer;
    const layer: unknown = Object(given).network ?? given;
    if (!(layer instanceof Layer)) {
      throw invalidArgument(
        `TimeDistributed needs a layer or a model, but is given ${describeValue(given)}`,
      );
    }
    this.layer = this.addLayer('layer', layer);
    (this.config as TimeDistributedConfig).layer = layer;
  }

  call(inputs: Nested<Tensor>, { mask, training }: Call): Nested<Tensor> {
    const flat = instancesIn(Tensor, inputs);
    for (const { shape } of flat) requireRank(shape as Dims, 3, Infinity);
    const masks = this.dialect === 'tfjs' ? undefined : mask;
    const outputs = this.#needsSteps(flat[0], training)
      ? this.#stepByStep(inputs, masks)
      : this.#allAtOnce(inputs, masks);
    if (flat.length > 1 || !(outputs instanceof Tensor)) {
      this.departure = 'has several inputs or outputs';
    }
    return outputs;
  }

  override computeMask(_: Nested<Tensor>, call: Call): Mask {
    const mask = leavesOf(call.mask)[0] as Tensor | undefined;
    if (!mask || this.dialect !== 'keras2' || mask.rank === 2) return mask;
    this.departure = 'reduces a mask to one value for each step';
    return reduceAny(mask, { axis: [...mask.shape!.keys()].slice(2) });
  }

  /** @internal */
  override get takes(): 'any' {
    return 'any';
  }

  /** States go from step to step, and so, except in Keras 2, do a normalization's statistics. */
  #needsSteps(x: Tensor, training: boolean): boolean {
    const { family } = this.layer;
    if (family.some(({ config }) => 'stateful' in config && config.stateful)) {
      if (x.shape![1] !== null) return true;
      throw invalidArgument('Around a stateful layer, it needs an input whose length is fixed');
    }
    const gathersStatistics = ({ trainable, ownWeights }: Layer) =>
      trainable && ownWeights.some(({ name }) => name === 'moving_mean');
    return training && this.dialect !== 'keras2' && !!x.shape![1] && family.some(gathersStatistics);
  }

  #stepByStep(inputs: Nested<Tensor>, masks: Mask): Nested<Tensor> {
    const steps = instancesIn(Tensor, [inputs, masks]).map((each) => unstack(each, { axis: 1 }));
    const results = steps[0].map((_, time) => {
      const given = mapInstances(Tensor, [inputs, masks], (_, index) => steps[index][time]);
      const [x, mask] = given as Nested<Tensor>[];
      return this.layer.invoke(x, { mask });
    });
    const flat = results.map((each) => instancesIn(Tensor, each));
    const join = (_: Tensor, index: number) =>
      stack(
        flat.map((each) => each[index]),
        { axis: 1 },
      );
    return mapInstances(Tensor, results[0], join);
  }

  #allAtOnce(inputs: Nested<Tensor>, masks: Mask): Nested<Tensor> {
    const [first] = instancesIn(Tensor, inputs);
    const leading = sizesOf(first).slice(0, 2);
    const unfold = (y: Tensor) => reshapeTo(y, [...leading, ...sizesOf(y).slice(1)]);
    const [x, mask] = mapInstances(Tensor, [inputs, masks], fold) as Nested<Tensor>[];
    return mapInstances(Tensor, this.layer.invoke(x, { mask }), (y) => {
      // Only Keras 2 passes on a mask that is made inside.
      const made = this.dialect === 'keras2' ? maskOf(y) : undefined;
      if (!made || instancesIn(Tensor, mask).includes(made)) return unfold(y);
      this.departure = 'passes on the mask of the layer inside it';
      return withMask(unfold(y), unfold(made));
    });
  }
}

/** A {@link TimeDistributed} layer. */
export const timeDistributed = factory(TimeDistributed, 'layer');
