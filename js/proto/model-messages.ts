// The shapes that @bufbuild/protobuf gives the messages of SavedModels and checkpoints.

import type { Message } from './message.js';
import type { GraphDef, OneOf, TensorProto, TensorShapeProto } from './messages.js';

export type TensorInfo = Message<'tensorflow.TensorInfo'> & {
  encoding: OneOf<{
    name: string;
    cooSparse: Message<'tensorflow.TensorInfo.CooSparse'> & {
      valuesTensorName: string;
      indicesTensorName: string;
      denseShapeTensorName: string;
    };
    compositeTensor: Message<'tensorflow.TensorInfo.CompositeTensor'> & {
      components: TensorInfo[];
    };
  }>;
  dtype: number;
  tensorShape?: TensorShapeProto;
};

export type SignatureDef = Message<'tensorflow.SignatureDef'> & {
  inputs: Record<string, TensorInfo>;
  outputs: Record<string, TensorInfo>;
  methodName: string;
  defaults: Record<string, TensorProto>;
};

export type AssetFileDef = Message<'tensorflow.AssetFileDef'> & {
  tensorInfo?: TensorInfo;
  filename: string;
};

export type VariableDef = Message<'tensorflow.VariableDef'> & {
  variableName: string;
  initialValueName: string;
  initializerName: string;
  snapshotName: string;
  isResource: boolean;
  trainable: boolean;
};

export type CollectionDef = Message<'tensorflow.CollectionDef'> & {
  kind: OneOf<{
    nodeList: Message<'tensorflow.CollectionDef.NodeList'> & { value: string[] };
    bytesList: Message<'tensorflow.CollectionDef.BytesList'> & { value: Uint8Array[] };
    anyList: Message<'tensorflow.CollectionDef.AnyList'> & { value: { value: Uint8Array }[] };
  }>;
};

export type SaverDef = Message<'tensorflow.SaverDef'> & {
  filenameTensorName: string;
  saveTensorName: string;
  restoreOpName: string;
  version: number;
};

export type MetaInfoDef = Message<'tensorflow.MetaGraphDef.MetaInfoDef'> & { tags: string[] };

export type MetaGraphDef = Message<'tensorflow.MetaGraphDef'> & {
  metaInfoDef?: MetaInfoDef;
  graphDef?: GraphDef;
  saverDef?: SaverDef;
  collectionDef: Record<string, CollectionDef>;
  signatureDef: Record<string, SignatureDef>;
  assetFileDef: AssetFileDef[];
};

export type SavedModel = Message<'tensorflow.SavedModel'> & {
  savedModelSchemaVersion: bigint;
  metaGraphs: MetaGraphDef[];
};

export interface ObjectReference {
  nodeId: number;
  localName: string;
}

export interface StructuredValue {
  kind: OneOf<{
    noneValue: object;
    tensorSpecValue: object;
    typeSpecValue: { typeState?: StructuredValue };
    listValue: { values: StructuredValue[] };
    tupleValue: { values: StructuredValue[] };
  }>;
}

export type SavedObjectGraph = Message<'tensorflow.SavedObjectGraph'> & {
  nodes: {
    children: ObjectReference[];
    kind: OneOf<{
      variable: { name: string; trainable: boolean };
      constant: { operation: string };
      capturedTensor: { name: string; concreteFunction: string };
    }>;
  }[];
  concreteFunctions: Record<string, { boundInputs: number[]; outputSignature?: StructuredValue }>;
};

export type TrackableObjectGraph = Message<'tensorflow.TrackableObjectGraph'> & {
  nodes: { attributes: { name: string; checkpointKey: string }[] }[];
};

export type CheckpointStateProto = Message<'tensorflow.CheckpointState'> & {
  modelCheckpointPath: string;
  allModelCheckpointPaths: string[];
  allModelCheckpointTimestamps: number[];
};

export interface Feature {
  kind?:
    | { case: 'bytesList'; value: { value: Uint8Array[] } }
    | { case: 'floatList'; value: { value: number[] } }
    | { case: 'int64List'; value: { value: bigint[] } };
}

/** Messages by their name within the `tensorflow` package. */
export interface ModelMessages {
  AssetFileDef: AssetFileDef;
  CheckpointState: CheckpointStateProto;
  CollectionDef: CollectionDef;
  Example: Message<'tensorflow.Example'> & { features?: { feature: Record<string, Feature> } };
  MetaGraphDef: MetaGraphDef;
  SavedModel: SavedModel;
  SavedObjectGraph: SavedObjectGraph;
  SaverDef: SaverDef;
  SignatureDef: SignatureDef;
  TensorInfo: TensorInfo;
  TrackableObjectGraph: TrackableObjectGraph;
  VariableDef: VariableDef;
}
