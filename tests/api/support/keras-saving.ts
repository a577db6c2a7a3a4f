// Looks into saved `.keras` files.

import { strFromU8, unzipSync } from 'fflate';
import * as tl from 'tensorloom';

export const loadKeras = (source: tl.FileSource, options?: tl.LoadModelOptions) =>
  tl.loadModel(source, options) as Promise<tl.keras.KerasModel>;

export const configIn = (file: Uint8Array) => strFromU8(unzipSync(file)['config.json']);
