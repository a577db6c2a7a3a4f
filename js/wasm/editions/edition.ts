// The entry points `tensorloom` and `tensorloom/lite` share their code and state, and differ in
// their WebAssembly. Importing one offers its edition, and `init` loads the fullest on offer.

import { OpError } from '../../base/errors.js';
import type { Build } from '../../platform/builds.js';
import type { Instance } from '../instantiate.js';
import type { Core } from '../native.js';

/**
 * What lite fetches on demand: the code for WebGPU, and that for Keras, TFLite and the rarer ops.
 * @internal
 */
export type Part = 'gpu' | 'extra';

/** @internal */
export interface Edition {
  readonly name: 'full' | 'lite';
  /** What its files' names start with. */
  readonly stem: string;
  /**
   * It spells out `new URL('./NAME.wasm', import.meta.url).href` for each file. Bundlers recognise
   * that and copy the file, and scripts/build/esbuild-entries.mjs does so for the one that does not.
   */
  urlBesideCode(build: Build): string;
  urlOfHdf5Writer?: () => string;
  /** Adds what only this edition's module needs, or stands in for what it lacks. */
  complete(core: Core): void;
  addPart?(part: Part, instance: Instance): Promise<void>;
  needsExtraPart?(op: string): boolean;
}

const offered: Partial<Record<Edition['name'], Edition>> = {};

/** @internal */
export function offerEdition(edition: Edition): void {
  offered[edition.name] = edition;
}

/**
 * The edition of that name, or else the fullest, if its entry point has been imported.
 * @internal
 */
export function offeredEdition(name?: Edition['name']): Edition | undefined {
  return name ? offered[name] : (offered.full ?? offered.lite);
}

/** @internal */
export function fileNameOf(stem: string, build: Build): string {
  return build === 'simd' ? `${stem}.wasm` : `${stem}.${build}.wasm`;
}

/** @internal */
export const notInLite = (what: string) =>
  `${what} is not in 'tensorloom/lite': import 'tensorloom' instead, which is the full entry point`;

/** @internal */
export function failInLite(what: string): never {
  throw new OpError('UNIMPLEMENTED', notInLite(what));
}
