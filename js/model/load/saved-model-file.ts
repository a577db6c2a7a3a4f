// The parts of a saved_model.pb. Only those that loading needs are decoded.

import { invalidArgument, OpError } from '../../base/errors.js';
import { decodeMessage } from '../../proto/codec.js';
import type {
  AssetFileDef,
  MetaGraphDef,
  SavedModel,
  SavedObjectGraph,
} from '../../generated/messages.js';
import { fieldNumbersOf } from '../../proto/schema.js';
import { concatBytes, fieldsOf, payloadsOf, replacePayloads } from '../../proto/wire-fields.js';
import { MAIN_OP_COLLECTION } from '../signature.js';

export const INIT_SIGNATURE = '__saved_model_init_op';

function tagsOf(metaGraph: Uint8Array): string[] {
  return payloadsOf(metaGraph, fieldNumbersOf('MetaGraphDef').metaInfoDef)
    .flatMap((info) => payloadsOf(info, fieldNumbersOf('MetaGraphDef.MetaInfoDef').tags))
    .map((tag) => new TextDecoder().decode(tag));
}

/** The index of the graph with exactly those tags; by default `serve`, or the only one. */
function chooseGraph(available: string[][], wanted: readonly string[] | undefined): number {
  if (available.length === 0) throw invalidArgument('The SavedModel has no graph');
  if (!wanted && available.length === 1) return 0;
  const format = (tags: readonly string[]) => JSON.stringify([...new Set(tags)].sort());
  const index = available.map(format).indexOf(format(wanted ?? ['serve']));
  if (index >= 0) return index;
  throw new OpError(
    'NOT_FOUND',
    `The SavedModel has no graph with the tags ${format(wanted ?? ['serve'])}; ` +
      `give as \`tags\` one of ${available.map(format).join(', ')}`,
  );
}

export class SavedModelFile {
  /** The chosen MetaGraph, less its graph, its object graph and its tags. */
  readonly meta: MetaGraphDef;
  /** Which of the file's MetaGraphs that is. */
  readonly index: number;
  // All of the file but the chosen GraphDef.
  readonly #rest: Uint8Array;

  private constructor(rest: Uint8Array, index: number) {
    this.#rest = rest;
    this.index = index;
    const { metaInfoDef, objectGraphDef } = fieldNumbersOf('MetaGraphDef');
    const fields = [...fieldsOf(this.#metaGraph())].filter(
      ({ number }) => number !== metaInfoDef && number !== objectGraphDef,
    );
    this.meta = decodeMessage('MetaGraphDef', concatBytes(fields.map(({ encoded }) => encoded)));
  }

  /** The file, and a view of the chosen GraphDef. */
  static split(
    bytes: Uint8Array,
    tags: readonly string[] | undefined,
  ): [SavedModelFile, Uint8Array] {
    const metaGraphs = payloadsOf(bytes, fieldNumbersOf('SavedModel').metaGraphs);
    const index = chooseGraph(metaGraphs.map(tagsOf), tags);
    const [graphDef] = payloadsOf(metaGraphs[index], fieldNumbersOf('MetaGraphDef').graphDef);
    if (!graphDef) throw invalidArgument('The SavedModel has no graph');
    const rest = replacePayloads(bytes, fieldNumbersOf('SavedModel').metaGraphs, (metaGraph) =>
      metaGraph.byteOffset === metaGraphs[index].byteOffset
        ? replacePayloads(metaGraph, fieldNumbersOf('MetaGraphDef').graphDef, () => null)
        : metaGraph,
    );
    return [new SavedModelFile(rest, index), graphDef];
  }

  /** The node that fills the tables, wherever this version of TensorFlow recorded it. */
  get initializer(): string | undefined {
    const { signatureDef, collectionDef } = this.meta;
    const declared = signatureDef[INIT_SIGNATURE]?.outputs[INIT_SIGNATURE]?.encoding;
    if (declared?.case === 'name') return declared.value;
    const collected = (collectionDef[MAIN_OP_COLLECTION] ?? collectionDef.legacy_init_op)?.kind;
    return collected?.case === 'nodeList' ? collected.value.value[0] : undefined;
  }

  get assets(): AssetFileDef[] {
    const collected = this.meta.collectionDef.saved_model_assets?.kind;
    if (this.meta.assetFileDef.length > 0 || collected?.case !== 'anyList')
      return this.meta.assetFileDef;
    return collected.value.value.map(({ value }) => decodeMessage('AssetFileDef', value));
  }

  /** TensorFlow 2 writes one. */
  objectGraph(): SavedObjectGraph | undefined {
    const [encoded] = payloadsOf(this.#metaGraph(), fieldNumbersOf('MetaGraphDef').objectGraphDef);
    return encoded && decodeMessage('SavedObjectGraph', encoded);
  }

  /** Everything, with no GraphDef in the chosen MetaGraph. */
  toMessage(): SavedModel {
    return decodeMessage('SavedModel', this.#rest);
  }

  #metaGraph(): Uint8Array {
    return payloadsOf(this.#rest, fieldNumbersOf('SavedModel').metaGraphs)[this.index];
  }
}
