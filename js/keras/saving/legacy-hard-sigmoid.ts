// Keras 3 lacks the hard sigmoid of earlier versions, 0.2x + 0.5 within 0 and 1, but takes a layer as
// an activation. Its own legacy function would become the new one whenever Keras copies a layer.

import { isSerialized, type Serialized, type StoredConfig } from '../engine/config.js';
import type { PolicyName } from '../engine/policy.js';

const STEPS: [className: string, settings: StoredConfig][] = [
  ['Rescaling', { scale: 0.2, offset: 0.5 }],
  ['ReLU', { max_value: 1, negative_slope: 0, threshold: 0 }],
];

const storedLayer = (className: string, config: StoredConfig): Serialized => ({
  module: 'keras.layers',
  class_name: className,
  config,
  registered_name: null,
});

export function legacyHardSigmoidLayer(dtype: PolicyName): Serialized {
  const layers = STEPS.map(([className, settings]) =>
    storedLayer(className, { dtype, ...settings }),
  );
  return storedLayer('Pipeline', { name: 'legacy_hard_sigmoid', layers });
}

export function isLegacyHardSigmoidLayer({ class_name, config }: Serialized): boolean {
  const isStep = (layer: unknown, index: number) =>
    isSerialized(layer) &&
    layer.class_name === STEPS[index][0] &&
    Object.entries(STEPS[index][1]).every(([key, value]) => Number(layer.config?.[key]) === value);
  const layers = class_name === 'Pipeline' && config?.layers;
  return Array.isArray(layers) && layers.length === STEPS.length && layers.every(isStep);
}
