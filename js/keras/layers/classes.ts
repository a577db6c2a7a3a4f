// Every class of layers that a file may name.

import { Layer, type LayerClass } from '../engine/layer.js';
import * as applications from './applications.js';
import * as layers from './index.js';
import * as sideOutputs from './side-outputs.js';

export const isLayerClass = (value: unknown): value is LayerClass =>
  Object.prototype.isPrototypeOf.call(Layer, value as object);

export const builtInClasses = (): LayerClass[] =>
  (Object.values({ ...layers, ...applications, ...sideOutputs }) as unknown[]).filter(isLayerClass);
