// saveModel: exports traced functions as a SavedModel.

import { snapshotOfVariables } from '../../checkpoint/snapshot.js';
import { describeValue, invalidArgument } from '../../base/errors.js';
import { confinedName } from '../../files/folder.js';
import { isDestination } from '../../platform/destination.js';
import type { FileDestination } from '../../platform/locate.js';
import type { Files } from '../../files/write.js';
import { checkOptions } from '../../base/options.js';
import { isPlainObject } from '../../trace/nest.js';
import { viewBytes } from '../../base/typed-arrays.js';
import { isTraced, TracedExport, type ExportedFunction } from './export-traced.js';
import { requireFixedTables } from './freeze-tables.js';
import { newNode } from '../node-defs.js';
import { refuseInternalOps, usePublicOps } from './public-ops.js';
import { DEFAULT_SIGNATURE } from '../signature.js';
import { wrapGraph } from './wrap-graph.js';
import { writeSavedModel } from './write-saved-model.js';

/** Traced functions by the names of their signatures, or one for `serving_default`. */
export type ExportedSignatures = ExportedFunction | Readonly<Record<string, ExportedFunction>>;

/** Options for `saveModel`. */
export interface SaveModelOptions {
  /** Files for the `assets` folder, such as a vocabulary, by name. */
  assets?: Readonly<Record<string, string | Uint8Array>>;
}

function encodeAssets({ assets = {} }: SaveModelOptions): [string, Uint8Array][] {
  return Object.entries(assets).map(([name, contents]) => {
    const bytes =
      typeof contents === 'string' ? new TextEncoder().encode(contents) : viewBytes(contents);
    if (bytes) return [confinedName(name), bytes];
    throw invalidArgument(
      `The asset '${name}' must be text or bytes, but is ${describeValue(contents)}`,
    );
  });
}

/**
 * Writes a SavedModel of traced functions and the current values of the variables that they use.
 * Without a destination, it returns the files. Inputs are keyed by the `name` in their spec or
 * their key in an object, and outputs by their key or else as `output_0`, `output_1`, ...
 *
 * @example
 * const inputSignature = [{ name: 'x', dtype: 'float32', shape: [null, 4] }];
 * const predict = tl.trace((x) => ({ y: tl.matmul(x, weights) }), { inputSignature });
 * await tl.saveModel('exported', { serving_default: predict });
 */
export function saveModel(
  destination: FileDestination,
  signatures: ExportedSignatures,
  options?: SaveModelOptions,
): Promise<void>;
export function saveModel(
  signatures: ExportedSignatures,
  options?: SaveModelOptions,
): Promise<Files>;
export async function saveModel(...args: unknown[]): Promise<Files | void> {
  const hasDestination = isDestination(args[0]) || args[0] === undefined || args[0] === null;
  const destination = hasDestination
    ? ((args.shift() ?? undefined) as FileDestination | undefined)
    : undefined;
  const [signatures, options = {}] = args as [unknown, SaveModelOptions?];
  const assets = encodeAssets(checkOptions('saveModel()', options, 'assets'));
  const functions = isTraced(signatures) ? { [DEFAULT_SIGNATURE]: signatures } : signatures;
  if (!isPlainObject(functions) || Object.keys(functions).length === 0) {
    throw invalidArgument(
      `saveModel() needs functions from trace(), but was given ${describeValue(signatures)}`,
    );
  }
  const exported = new TracedExport(functions);
  const initializer = newNode('init_all_tables', 'NoOp');
  exported.embedTables(initializer);
  requireFixedTables(exported.graphDef);
  usePublicOps(exported.graphDef);
  refuseInternalOps(exported.graphDef);
  const variables = [...exported.variables];
  const message = wrapGraph({
    graphDef: exported.graphDef,
    signatures: exported.signatures,
    variables: variables.map(([{ dtype, trainable }, name]) => ({ name, dtype, trainable })),
    initializer: initializer.input.length > 0 ? initializer.name : undefined,
    assets: assets.map(([name]) => name),
  });
  return writeSavedModel(destination, {
    message,
    variables: snapshotOfVariables(variables.map(([variable, name]) => [name, variable])),
    assets: new Map(assets.map(([name, bytes]) => [`assets/${name}`, bytes])),
  });
}
