// Wraps a GraphDef as a SavedModel with signatures, a saver and collections, which every version of
// TensorFlow loads.

import { dataTypeNumber, type DType } from '../../base/dtype.js';
import { toShapeProto } from '../../proto/attr-value.js';
import { createMessage, encodeMessage } from '../../proto/codec.js';
import type { GraphDef, MetaGraphDef, SavedModel } from '../../generated/messages.js';
import { SaverDef_CheckpointFormatVersion } from '../../generated/proto/saved_model_pb.js';
import { attrOf, newNode, plainConstantNode } from '../node-defs.js';
import { nameMaker } from '../../base/unique-names.js';
import { MAIN_OP_COLLECTION } from '../signature.js';
import type { Signature, SignatureTensor, Signatures } from '../signature.js';

/** A variable's node, whose name is also its key in the checkpoint. */
export interface SavedVariable {
  readonly name: string;
  readonly dtype: DType;
  readonly trainable: boolean;
}

export interface GraphExport {
  readonly graphDef: GraphDef;
  readonly signatures: Signatures;
  readonly variables: readonly SavedVariable[];
  readonly initializer?: string;
  /** Names within the `assets` folder. */
  readonly assets?: readonly string[];
}

function signatureDef({ inputs, outputs }: Signature) {
  const infoOf = ({ name, dtype, shape }: SignatureTensor) =>
    createMessage('TensorInfo', {
      encoding: { case: 'name', value: name },
      dtype: dataTypeNumber(dtype),
      tensorShape: toShapeProto(shape, name),
    });
  const infos = (tensors: Signature['inputs']) =>
    Object.fromEntries(Object.entries(tensors).map(([key, tensor]) => [key, infoOf(tensor)]));
  return createMessage('SignatureDef', {
    inputs: infos(inputs),
    outputs: infos(outputs),
    methodName: 'tensorflow/serving/predict',
  });
}

/** A name scope that no node is in. */
function freeScope({ node }: GraphDef, wanted: string): string {
  return nameMaker(node.map(({ name }) => name.split('/')[0]))(wanted);
}

function addSaver(meta: MetaGraphDef, variables: readonly SavedVariable[]): void {
  const nodes = meta.graphDef!.node;
  const scope = freeScope(meta.graphDef!, 'save');
  const resources = new Set(nodes.filter(({ op }) => op === 'VarHandleOp').map(({ name }) => name));
  const add = (name: string, ...rest: [string, string[], Parameters<typeof newNode>[3]?]) =>
    nodes[nodes.push(newNode(`${scope}/${name}`, ...rest)) - 1].name;
  const addStrings = (name: string, value: string | string[]) =>
    nodes[nodes.push(plainConstantNode(`${scope}/${name}`, value, 'string')) - 1].name;

  const string = attrOf('type', 'string');
  const filename = add('Const', 'PlaceholderWithDefault', [addStrings('filename', 'model')], {
    dtype: string,
    shape: attrOf('shape', []),
  });
  const keys = addStrings(
    'tensor_names',
    variables.map(({ name }) => name),
  );
  const slices = addStrings(
    'shape_and_slices',
    variables.map(() => ''),
  );
  const dtypes = attrOf(
    'list(type)',
    variables.map(({ dtype }) => dtype),
  );
  const restored = add('RestoreV2', 'RestoreV2', [filename, keys, slices], { dtypes });
  const defs = variables.map(({ name, dtype, trainable }, index) => {
    const isResource = resources.has(name);
    const attr = { [isResource ? 'dtype' : 'T']: attrOf('type', dtype) };
    const value = `${restored}:${index}`;
    return createMessage('VariableDef', {
      variableName: `${name}:0`,
      snapshotName: `${add(`read_${index}`, isResource ? 'ReadVariableOp' : 'Identity', [name], attr)}:0`,
      initializerName: add(
        `assign_${index}`,
        isResource ? 'AssignVariableOp' : 'Assign',
        [name, value],
        attr,
      ),
      isResource,
      trainable,
    });
  });
  const save = add(
    'SaveV2',
    'SaveV2',
    [filename, keys, slices, ...defs.map((def) => def.snapshotName)],
    { dtypes },
  );
  meta.saverDef = createMessage('SaverDef', {
    filenameTensorName: `${filename}:0`,
    saveTensorName: `${add('control_dependency', 'Identity', [filename, `^${save}`], { T: string })}:0`,
    restoreOpName: add(
      'restore_all',
      'NoOp',
      defs.map((def) => `^${def.initializerName}`),
    ),
    version: SaverDef_CheckpointFormatVersion.V2,
  });
  const collections = { variables: defs, trainable_variables: defs.filter((def) => def.trainable) };
  for (const [name, members] of Object.entries(collections)) {
    if (members.length === 0) continue;
    const value = members.map((def) => encodeMessage('VariableDef', def));
    meta.collectionDef[name] = createMessage('CollectionDef', {
      kind: { case: 'bytesList', value: { value } },
    });
  }
}

function addAssets(meta: MetaGraphDef, assets: readonly string[]): void {
  const scope = freeScope(meta.graphDef!, 'assets');
  assets.forEach((filename, index) => {
    const name = `${scope}/path_${index}`;
    meta.graphDef!.node.push(plainConstantNode(name, filename, 'string'));
    const tensorInfo = createMessage('TensorInfo', {
      encoding: { case: 'name', value: `${name}:0` },
    });
    meta.assetFileDef.push(createMessage('AssetFileDef', { filename, tensorInfo }));
  });
}

/** Adds nodes to the GraphDef. */
export function wrapGraph({
  graphDef,
  signatures,
  variables,
  initializer,
  assets = [],
}: GraphExport): SavedModel {
  const meta = createMessage('MetaGraphDef', { graphDef, metaInfoDef: { tags: ['serve'] } });
  for (const [name, signature] of Object.entries(signatures))
    meta.signatureDef[name] = signatureDef(signature);
  if (variables.length > 0) addSaver(meta, variables);
  addAssets(meta, assets);
  if (initializer) {
    const kind = { case: 'nodeList', value: { value: [initializer] } } as const;
    meta.collectionDef[MAIN_OP_COLLECTION] = createMessage('CollectionDef', {
      kind: kind as never,
    });
  }
  return createMessage('SavedModel', { savedModelSchemaVersion: 1n, metaGraphs: [meta] });
}
