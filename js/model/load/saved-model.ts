// Loads a SavedModel as TensorFlow's own loader does: by running its restore op and its init op.

import { ancestorsOf } from '../../values/ancestors.js';
import { effectsOf } from '../../registry/op-effects.js';
import { BundleReader, disposeStored, type StoredTensors } from '../../checkpoint/bundle-reader.js';
import { VARIABLES_PREFIX } from '../../checkpoint/prefixes.js';
import { checked, core } from '../../wasm/module.js';
import { Reply, request } from '../../values/wire.js';
import { runOp } from '../../values/dispatch.js';
import { hasCode, OpError } from '../../base/errors.js';
import { confinedName, type Folder } from '../../files/folder.js';
import type { FileDestination } from '../../platform/locate.js';
import type { Files } from '../../files/write.js';
import { MemoryFolder } from '../../files/memory-folder.js';
import { isSurelyMissing, mayBeMissing } from '../../files/absence.js';
import type { Transfer } from '../../files/transfer.js';
import { tidy } from '../../values/lifetime.js';
import type { Operation } from '../../values/operation.js';
import type { SessionOptions } from '../../run/session.js';
import { readBytes } from '../../values/tensor-decode.js';
import type { Tensor } from '../../values/tensor.js';
import { Variable } from '../../variables/variable.js';
import { GraphFile } from '../graph-file.js';
import { isVariableNode, LoadedModel } from '../loaded-model.js';
import { fetchCodeFor } from './code-for-ops.js';
import { importCode } from './import-code.js';
import { setUp, type LoadContext } from './loader.js';
import type { MainFile } from './main-file.js';
import type { MissingState } from './missing-state.js';
import { nodesWithin } from './nodes-within.js';
import { INIT_SIGNATURE, SavedModelFile } from './saved-model-file.js';
import { isRewritten } from '../../files/staged-model.js';
import { addSavedGradients, type SavedObjects } from './saved-gradients.js';
import {
  checkpointKeysOf,
  copyingsInto,
  labelFromCollections,
  labelFromNames,
  labelFromObjects,
} from './saved-variables.js';
import { saving } from '../saving.js';
import { signatureFromProto, sortedEntries } from '../signature.js';

const OBJECT_GRAPH_KEY = '_CHECKPOINTABLE_OBJECT_GRAPH';

const TRAIN_SIGNATURE = '__saved_model_train_op';

/** A tensor that a saver's op read or wrote, and the variable whose value it is, or `''`. */
interface UsedTensor {
  key: string;
  value: Tensor;
  variable: string;
}

/** Whether one of the nodes writes such state, itself or in a function that it calls. */
function fills(nodes: Iterable<Operation>, isWanted: (state: string) => boolean): boolean {
  for (const node of nodesWithin(nodes)) {
    const { state, writes } = effectsOf(node.type);
    if (writes && isWanted(state)) return true;
  }
  return false;
}

/** A file with values of the model does not exist. */
class MissingWeightsError extends OpError {}

/** `cause` is the failure to read such a file, and `context` goes before its message. */
function asMissingWeights(cause: OpError, context = ''): OpError {
  const message = `${context}${cause.message}. The option requireWeights: false loads only the graph`;
  return new MissingWeightsError(cause.code, message, { cause });
}

class LoadedSavedModel extends LoadedModel {
  declare readonly missing: MissingState | undefined;
  readonly source: SavedModelFile;
  /** Where the files that loading does not need are. */
  readonly folder: Folder;
  /** By their names in the folder. */
  readonly assets = new Map<string, Uint8Array>();
  /** What the checkpoint holds that the graph does not restore. */
  unrestored: StoredTensors | undefined;
  // By the variables' shared names.
  readonly #checkpointKeys = new Map<string, string>();
  readonly #idleCopies: Operation[] = [];
  readonly #assetFeeds = new Map<string, string>();

  constructor(
    source: SavedModelFile,
    file: GraphFile,
    folder: Folder,
    options: SessionOptions,
    missing?: MissingState,
  ) {
    super(file, options, missing);
    this.source = source;
    this.initializer = source.initializer?.replace(/:\d+$/, '');
    // The caller's copy of the weights must not be kept alive.
    this.folder = folder instanceof MemoryFolder ? folder.without(isRewritten) : folder;
  }

  async load(folder: Folder, transfer: Transfer): Promise<void> {
    this.signatures = Object.fromEntries(
      sortedEntries(this.source.meta.signatureDef)
        .filter(([name]) => name !== INIT_SIGNATURE && name !== TRAIN_SIGNATURE)
        .map(([name, def]) => [name, signatureFromProto(def, this.graph)]),
    );
    await this.#readAssets(folder, transfer);
    const absence = await this.#restore(folder, transfer);
    if (this.missing) {
      if (absence) this.missing.addStateOf(this.#restoreOp());
      await this.missing.initialize(this, this.#assetFeeds);
    } else await this.#initialize(absence);
    addSavedGradients(this.graph, () => this.#savedObjects());
  }

  /** The file as it was, with the checkpoint that its own save op gives. */
  override save(destination: FileDestination | undefined): Promise<Files | undefined> {
    if (this.missing) throw this.missing.error;
    const { BundleWriter, usePublicOps, writeSavedModel } = saving.get();
    const message = this.source.toMessage();
    const graphDef = (message.metaGraphs[this.source.index].graphDef = this.file.toMessage());
    usePublicOps(graphDef);
    const current = this.currentState();
    let variables;
    try {
      // What the graph did not restore, it did not change.
      const tensors = new Map([...current, ...(this.unrestored ?? [])]);
      if (tensors.size > 0 || this.unrestored) variables = new BundleWriter(tensors);
    } finally {
      disposeStored(current);
    }
    const { assets, folder: origin } = this;
    return writeSavedModel(destination, { message, variables, assets, origin });
  }

  /** The variables and the mutable tables as they are now, by their keys in the checkpoint. */
  currentState(): StoredTensors {
    const { saveFromAnyDevice } = saving.get();
    this.#refreshIdleCopies();
    try {
      return tidy(() => saveFromAnyDevice(this, this.variableNodes(), () => this.#runSaveOp()));
    } catch (error) {
      const values = hasCode(error, 'UNIMPLEMENTED') && this.#variablesByKey();
      if (values) return values;
      throw error;
    }
  }

  override dispose(): void {
    disposeStored(this.unrestored);
    super.dispose();
  }

  protected override findVariables(): Variable[] {
    const objects = this.source.objectGraph();
    const stored = this.#checkpointObjects();
    const label =
      objects && stored
        ? labelFromObjects(objects, stored, this.#checkpointKeys)
        : objects && this.missing
          ? labelFromNames(objects)
          : labelFromCollections(this.source.meta);
    const all = this.variableNodes().map((variable) => ({ ...variable, found: label(variable) }));
    const outputs = Object.values(this.signatures).flatMap((each) => Object.values(each.outputs));
    const results = new Set(outputs.map(({ name }) => name.replace(/:\d+$/, '')));
    const used = ancestorsOf(this.nodes.filter(({ name }) => results.has(name)));
    const usedNames = new Set(all.map(({ node, found }) => used.has(node) && found?.name));
    return all.flatMap(({ node, handle, found }) => {
      // Keras 3 saves an idle copy of each weight, which a search by name must not find.
      if (found && (used.has(node) || !usedNames.has(found.name)))
        return this.missing?.variableFor(node, handle, found) ?? Variable.fromHandle(handle, found);
      if (found) this.#idleCopies.push(node);
      handle.dispose();
      return [];
    });
  }

  #checkpointObjects(): Uint8Array | undefined {
    const stored = this.unrestored?.get(OBJECT_GRAPH_KEY)?.value;
    return stored?.dtype === 'string' ? (readBytes(stored) as Uint8Array[])[0] : undefined;
  }

  #savedObjects(): SavedObjects | undefined {
    const objects = this.source.objectGraph();
    const stored = this.#checkpointObjects();
    const keys = stored ? checkpointKeysOf(stored) : [];
    const nodesByKey = new Map<string | undefined, string>();
    for (const { node, handle, sharedName } of this.variableNodes()) {
      nodesByKey.set(this.#checkpointKeys.get(sharedName), node.name);
      handle.dispose();
    }
    return objects && { objects, variableNode: (id) => nodesByKey.get(keys[id]?.[0] ?? '') };
  }

  /** `absence` is that of the checkpoint, which not every model needs. */
  async #initialize(absence: OpError | undefined): Promise<void> {
    try {
      if (this.initializer)
        await this.prepare(this.graph.operation(this.initializer), this.#assetFeeds);
    } catch (error) {
      throw absence && hasCode(error, 'FAILED_PRECONDITION') ? absence : error;
    }
    if (absence && this.#lacksValues(isSurelyMissing(absence.cause))) throw absence;
  }

  /** Gives the error, if it is of a missing file that this model goes without. */
  #excuse(cause: unknown): OpError {
    if (!hasCode(cause, 'NOT_FOUND')) throw cause;
    if (this.missing) return cause;
    throw asMissingWeights(cause);
  }

  async #readAssets(folder: Folder, transfer: Transfer): Promise<void> {
    for (const { tensorInfo, filename } of this.source.assets) {
      const name = `assets/${confinedName(filename)}`;
      const path = tensorInfo?.encoding.case === 'name' ? tensorInfo.encoding.value : undefined;
      if (path !== undefined) this.#assetFeeds.set(path, name);
      if (this.assets.has(name)) continue;
      let contents;
      try {
        contents = new Uint8Array(await transfer.read(folder, name));
      } catch (error) {
        this.#excuse(error);
        if (path !== undefined) this.missing!.addAsset(path);
        continue;
      }
      this.assets.set(name, contents);
      request().text(name).bytes(contents);
      checked(core().addFile(this.session.native));
    }
  }

  /** Some models have a saver but no checkpoint. For those it returns the error of its absence. */
  async #restore(folder: Folder, transfer: Transfer): Promise<OpError | undefined> {
    const saver = this.source.meta.saverDef;
    if (!saver?.restoreOpName) return undefined;
    let index;
    try {
      index = await transfer.read(folder, `${VARIABLES_PREFIX}.index`);
    } catch (cause) {
      if (!mayBeMissing(cause, folder)) throw cause;
      const context = "The checkpoint with the model's variables and tables is missing. ";
      if (cause.code === 'NOT_FOUND') return asMissingWeights(cause, context);
      return new OpError(cause.code, context + cause.message, { cause });
    }
    using reader = new BundleReader(folder, VARIABLES_PREFIX, index);
    let stored;
    try {
      stored = this.unrestored = await reader.read(transfer);
    } catch (error) {
      return this.#excuse(error);
    }
    this.#openCheckpoint(stored);
    await this.prepare(this.#restoreOp(), this.#saverFeeds());
    for (const { key, value, variable } of this.#closeCheckpoint()) {
      value.dispose();
      if (key === OBJECT_GRAPH_KEY) continue;
      this.#checkpointKeys.set(variable, key);
      // A restore op is free to write too.
      stored.get(key)?.value.dispose();
      stored.delete(key);
    }
    return undefined;
  }

  /** They are the ones that tf.saved_model.load computes with. Each is initialized from its weight. */
  #refreshIdleCopies(): void {
    if (this.variables.length === 0) return;
    this.session.run(this.#idleCopies.flatMap(copyingsInto));
  }

  #runSaveOp(): StoredTensors {
    const saver = this.source.meta.saverDef;
    if (!saver?.saveTensorName) return new Map();
    this.#openCheckpoint(new Map());
    let used;
    try {
      this.session.run(
        this.graph.operation(saver.saveTensorName.replace(/:\d+$/, '')),
        this.#saverFeeds(),
      );
    } finally {
      used = this.#closeCheckpoint();
    }
    return new Map(used.map(({ key, value }) => [key, { value }]));
  }

  /** For a saver with unsupported ops. `undefined` if more than whole variables was restored. */
  #variablesByKey(): StoredTensors | undefined {
    if (this.#checkpointKeys.has('')) return undefined;
    const values: StoredTensors = new Map();
    for (const { node, handle, sharedName } of this.variableNodes()) {
      using resource = handle;
      const key = this.#checkpointKeys.get(sharedName);
      const dtype = node.attr('dtype') as string;
      if (key) values.set(key, { value: runOp('ReadVariableOp', [resource], { dtype }) });
    }
    return values;
  }

  #lacksValues(isCheckpointAbsent: boolean): boolean {
    if (this.nodes.some((node) => isVariableNode(node) && !this.isInitialized(node))) return true;
    // An empty table cannot be told from one that was never restored. And initial values are no
    // substitute for a checkpoint that may only be out of reach.
    return fills(
      ancestorsOf([this.#restoreOp()]),
      (state) => state === 'table' || (state === 'variable' && !isCheckpointAbsent),
    );
  }

  #restoreOp(): Operation {
    return this.graph.operation(this.source.meta.saverDef!.restoreOpName);
  }

  #saverFeeds(): Map<string, string> {
    return new Map([
      ...this.#assetFeeds,
      [this.source.meta.saverDef!.filenameTensorName, VARIABLES_PREFIX],
    ]);
  }

  #openCheckpoint(stored: StoredTensors): void {
    const readable = [...stored].filter(([, { opaqueEntry }]) => !opaqueEntry);
    const writer = request().number(readable.length);
    for (const [key, { value }] of readable) writer.text(key).tensor(value);
    checked(core().openCheckpoint(this.session.native));
  }

  #closeCheckpoint(): UsedTensor[] {
    const reply = new Reply(core().closeCheckpoint(this.session.native));
    return reply.list(() => ({ key: reply.text(), value: reply.tensor(), variable: reply.text() }));
  }
}

export async function load(file: MainFile, context: LoadContext): Promise<LoadedModel> {
  const { transfer, options, tags, requireWeights } = context;
  const bytes = await file.asBinary('SavedModel');
  const [source, graphDef] = file.within(() => SavedModelFile.split(bytes, tags));
  await fetchCodeFor(graphDef, transfer);
  const open = (missing?: MissingState) => {
    const model = file.within(
      () => new LoadedSavedModel(source, GraphFile.import(graphDef), file.folder, options, missing),
    );
    return setUp(model, transfer, () => model.load(file.folder, transfer));
  };
  try {
    return await open();
  } catch (error) {
    if (requireWeights || !(error instanceof MissingWeightsError)) throw error;
    const code = await importCode('goes without weights', () => import('./missing-state.js'));
    // Afresh, since the first attempt may have given variables their initial values.
    return open(new code.MissingState(error));
  }
}
