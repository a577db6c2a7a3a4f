// Loads a TensorFlow.js graph model: a GraphDef in JSON, with its weights in other files.

import { Reply } from '../../values/wire.js';
import { core } from '../../wasm/module.js';
import { invalidArgument, OpError } from '../../base/errors.js';
import { mayHaveLostDigits } from '../../base/lost-digits.js';
import { encodeMessage } from '../../proto/codec.js';
import { messageFromJson } from '../../proto/json-parser.js';
import type { GraphDef, NodeDef, TensorProto } from '../../generated/messages.js';
import { opDoes } from '../../registry/op-effects.js';
import type { Tensor } from '../../values/tensor.js';
import { findOperation, GraphFile } from '../graph-file.js';
import { signatureFor } from '../infer-signature.js';
import type { LoadedModel } from '../loaded-model.js';
import { attrOf, newNode, nodeNameOf, storeElements } from '../node-defs.js';
import { DEFAULT_SIGNATURE, signatureFromProto } from '../signature.js';
import { fetchCodeFor } from './code-for-ops.js';
import { GraphModel } from './graph-model.js';
import { setUp, type LoadContext } from './loader.js';
import type { MainFile } from './main-file.js';
import { parseModelJson } from './model-json.js';
import { readWeights } from './tfjs-weights.js';

type TensorInfos = Record<string, { name: string; resourceId?: number }>;

interface ModelJson {
  modelTopology?: { node?: unknown };
  weightsManifest?: unknown;
  signature?: { inputs?: TensorInfos };
  userDefinedMetadata?: { signature?: { inputs?: TensorInfos } };
  /** A second graph, which fills the tables. */
  modelInitializer?: unknown;
  initializerSignature?: { outputs?: TensorInfos };
}

const INITIALIZER = 'model_initializer';
const UNUSED_INPUT = /(^|\/)unused_control_flow_input(_\d+)?$/;

/** The TensorProto of a `Const` node whose elements are left to the manifest. */
function hollowValue({ op, attr }: NodeDef): TensorProto | undefined {
  const value = attr.value?.value;
  if (op !== 'Const' || value?.case !== 'tensor') return undefined;
  const isList = (field: unknown) => Array.isArray(field) || ArrayBuffer.isView(field);
  const hasElements = Object.values(value.value).some(
    (field) => isList(field) && (field as unknown[]).length > 0,
  );
  return hasElements ? undefined : value.value;
}

/** Throws rather than let a constant that the manifest lacks be zeros. */
function weightFor(node: NodeDef, weights: ReadonlyMap<string, Tensor>): Tensor | undefined {
  const value = hollowValue(node);
  if (!value || value.tensorShape?.dim.some(({ size }) => size === 0n)) return undefined;
  const weight = weights.get(node.name);
  if (weight) return weight;
  throw new OpError('NOT_FOUND', `The weightsManifest has no weight for the node '${node.name}'`);
}

function fillFunctions({ library }: GraphDef, weights: ReadonlyMap<string, Tensor>): void {
  for (const node of library?.function.flatMap(({ nodeDef }) => nodeDef) ?? []) {
    const weight = weights.has(node.name) && weightFor(node, weights);
    if (!weight) continue;
    const value = hollowValue(node)!;
    using elements = new Reply(core()._tl_cast(weight.handle, value.dtype)).tensor();
    storeElements(value, elements);
  }
}

/** Early converters put a table in both graphs under one name; later ones pass it to an input. */
function shareTables(main: GraphDef, initializer: GraphDef, json: ModelJson): void {
  for (const node of [...main.node, ...initializer.node]) {
    const sharedName = node.attr.shared_name?.value.value as Uint8Array | undefined;
    if (opDoes(node.op, 'opens', 'table') && !sharedName?.length)
      node.attr.shared_name = attrOf('string', node.name);
  }
  const made = Object.values(json.initializerSignature?.outputs ?? {});
  for (const { name, resourceId } of Object.values(json.signature?.inputs ?? {})) {
    if (resourceId === undefined) continue;
    const find = (graph: GraphDef, tensor = '') =>
      graph.node.find((node) => node.name === nodeNameOf(tensor));
    let table = find(initializer, made.find((output) => output.resourceId === resourceId)?.name);
    for (let hops = initializer.node.length; table?.op === 'Identity' && hops > 0; hops--) {
      table = find(initializer, table.input[0]);
    }
    const input = find(main, name);
    if (!table || !input)
      throw invalidArgument(`The modelInitializer makes no table for '${name}'`);
    Object.assign(input, { op: table.op, attr: table.attr });
  }
}

/** Adds the initializer's nodes to `main` in a scope of their own, and a node that runs them all. */
function addInitializer(main: GraphDef, initializer: GraphDef): void {
  const used = new Set(initializer.node.flatMap(({ input }) => input.map(nodeNameOf)));
  const ends = initializer.node.filter(({ name, op }) => !used.has(name) && op !== 'Placeholder');
  for (const node of initializer.node) {
    node.name = `${INITIALIZER}/${node.name}`;
    node.input = node.input.map((input) => input.replace(/^\^?/, `$&${INITIALIZER}/`));
    main.node.push(node);
  }
  const input = ends.map(({ name }) => `^${name}`);
  main.node.push(newNode(INITIALIZER, 'NoOp', input));
  main.library ??= initializer.library;
  const known = new Set(main.library?.function.map(({ signature }) => signature?.name));
  for (const added of initializer.library?.function ?? []) {
    if (!known.has(added.signature?.name)) main.library!.function.push(added);
  }
}

/** The GraphDef, and by their names the elements that its `Const` nodes lack. */
function encodeGraph(json: ModelJson, weights: ReadonlyMap<string, Tensor>) {
  const main = messageFromJson('GraphDef', json.modelTopology);
  const initializer = json.modelInitializer
    ? messageFromJson('GraphDef', json.modelInitializer)
    : undefined;
  const constants = [...main.node, ...(initializer?.node ?? [])].map(
    (node) => [node, weightFor(node, weights)] as const,
  );
  if (initializer) {
    shareTables(main, initializer, json);
    addInitializer(main, initializer);
  }
  fillFunctions(main, weights);
  const byNode = new Map(
    constants.flatMap(([{ name }, weight]) => (weight ? [[name, weight]] : [])),
  );
  return [encodeMessage('GraphDef', main), byNode] as const;
}

function declareSignature(model: LoadedModel, json: ModelJson): void {
  const declared = json.signature ?? json.userDefinedMetadata?.signature;
  if (!declared) return;
  const def = messageFromJson('SignatureDef', declared);
  if (Object.keys(def.outputs).length === 0) return;
  const { outputs } = signatureFromProto({ ...def, inputs: {} }, model.graph);
  const needed = () =>
    signatureFor(Object.values(outputs).map(({ name }) => model.graph.tensor(name))).inputs;
  // The converter also lists tables, nodes that it pruned, and what freezing a loop left over.
  const isInput = (name: string) => {
    const node = findOperation(model.graph, nodeNameOf(name));
    return node && (!UNUSED_INPUT.test(node.name) || `${node.name}:0` in needed());
  };
  for (const [key, { encoding }] of Object.entries(def.inputs)) {
    const isTable = declared.inputs?.[key]?.resourceId !== undefined;
    if (isTable || (encoding.case === 'name' && !isInput(encoding.value))) delete def.inputs[key];
  }
  // For a frozen graph it lists no inputs.
  const { inputs } = signatureFromProto(def, model.graph);
  model.signatures = {
    [DEFAULT_SIGNATURE]: { inputs: Object.keys(inputs).length > 0 ? inputs : needed(), outputs },
  };
}

function parseGraphModel(text: string): ModelJson {
  const json = parseModelJson(text) as ModelJson;
  if (Array.isArray(json.modelTopology?.node)) return json;
  throw invalidArgument(
    'This JSON is not a TensorFlow.js graph model: it has no modelTopology.node',
  );
}

export async function load(
  file: MainFile,
  { transfer, options }: LoadContext,
): Promise<LoadedModel> {
  let json = file.within(() => parseGraphModel(file.text));
  // Few files have such numbers, so the parser for them comes on demand.
  if (mayHaveLostDigits(json)) {
    const { parseExactJson } = await import('../../base/exact-json.js');
    json = file.within(() => parseModelJson(file.text, parseExactJson)) as ModelJson;
  }
  const weights = new Map<string, Tensor>();
  try {
    await readWeights(json.weightsManifest ?? [], file.folder, transfer, weights);
    const [graphDef, constants] = file.within(() => encodeGraph(json, weights));
    await fetchCodeFor(graphDef, transfer);
    const model = new GraphModel(
      file.within(() => new GraphFile(graphDef, constants)),
      options,
    );
    return await setUp(model, transfer, async () => {
      file.within(() => declareSignature(model, json));
      if (!json.modelInitializer) return;
      model.initializer = INITIALIZER;
      await model.prepare(model.graph.operation(INITIALIZER));
    });
  } finally {
    for (const weight of weights.values()) weight.dispose();
  }
}
