// A layer's weights, in the orders in which `.h5` and TensorFlow.js files list them.

import type { StoredArray } from '../engine/config.js';
import type { Layer } from '../engine/layer.js';
import type { Weight } from '../engine/weight.js';
import type { Assembly } from './assemble.js';

export type NamedArray = readonly [name: string, array: StoredArray];

export interface HeldWeight extends Weight {
  /** The layers from the outermost to its own. */
  readonly holders: readonly Layer[];
  /** The attributes under which each of those after the first is held. */
  readonly attributes: readonly string[];
}

/** Each once, layer by layer. */
export function weightsIn(root: Layer, { orderOf }: Assembly): HeldWeight[] {
  const met = new Set<Layer>();
  const visit = (holders: Layer[], attributes: string[]): HeldWeight[] => {
    const layer = holders.at(-1)!;
    if (met.has(layer)) return [];
    met.add(layer);
    const inner = [...layer.sublayers].flatMap(([attribute, held]) =>
      orderOf(layer, [held].flat()).flatMap((each) =>
        visit([...holders, each], [...attributes, attribute]),
      ),
    );
    return [...layer.ownWeights.map((weight) => ({ ...weight, holders, attributes })), ...inner];
  };
  return visit([root], []);
}

export const firstThose = <T>(items: readonly T[], isFirst: (item: T) => boolean): T[] => [
  ...items.filter(isFirst),
  ...items.filter((item) => !isFirst(item)),
];

export const isTrained = ({ variable }: Weight) => variable.trainable;

/** What a file calls the weight within its layer: `kernel`, for `dense/kernel_1:0`. */
export const roleIn = (storedName: string) => storedName.replace(/^.*\/|(_\d+)?(:\d+)?$/gs, '');

/** Keras 3 took `depthwise_` off the name of a kernel. */
export const hasRole = ({ name }: Weight, role: string) =>
  roleIn(name) === role || `depthwise_${name}` === role || name === `depthwise_${role}`;
