// The shapes that @bufbuild/protobuf gives the messages of proto/ that JavaScript reads.

import type { Message } from './message.js';
import type { ModelMessages } from './model-messages.js';

export type OneOf<Cases> =
  | { [Case in keyof Cases]: { case: Case; value: Cases[Case] } }[keyof Cases]
  | { case: undefined; value?: undefined };

export type TensorShapeProto = Message<'tensorflow.TensorShapeProto'> & {
  dim: (Message<'tensorflow.TensorShapeProto.Dim'> & { size: bigint; name: string })[];
  unknownRank: boolean;
};

export type TensorProto = Message<'tensorflow.TensorProto'> & {
  dtype: number;
  tensorShape?: TensorShapeProto;
  tensorContent: Uint8Array;
  halfVal: number[];
  floatVal: number[];
  doubleVal: number[];
  intVal: number[];
  stringVal: Uint8Array[];
  scomplexVal: number[];
  int64Val: bigint[];
  boolVal: boolean[];
  dcomplexVal: number[];
  uint32Val: number[];
  uint64Val: bigint[];
};

export type NameAttrList = Message<'tensorflow.NameAttrList'> & {
  name: string;
  attr: Record<string, AttrValue>;
};

/** The fields of an AttrValue that also have a list form. */
export interface AttrFields {
  s: Uint8Array;
  i: bigint;
  f: number;
  b: boolean;
  type: number;
  shape: TensorShapeProto;
  tensor: TensorProto;
  func: NameAttrList;
}

export type AttrList = Message<'tensorflow.AttrValue.ListValue'> & {
  [Field in keyof AttrFields]: AttrFields[Field][];
};

export type AttrValue = Message<'tensorflow.AttrValue'> & {
  value: OneOf<AttrFields & { list: AttrList; placeholder: string }>;
};

export type FullTypeDef = Message<'tensorflow.FullTypeDef'> & {
  typeId: number;
  args: FullTypeDef[];
  attr: OneOf<{ s: string; i: bigint }>;
};

export type DtypeAndShape = Message<'tensorflow.ResourceHandleProto.DtypeAndShape'> & {
  dtype: number;
  shape?: TensorShapeProto;
};

export type ArgDefProto = Message<'tensorflow.OpDef.ArgDef'> & {
  name: string;
  description: string;
  type: number;
  typeAttr: string;
  numberAttr: string;
  typeListAttr: string;
  handleData: DtypeAndShape[];
  isRef: boolean;
  experimentalFullType?: FullTypeDef;
};

export type AttrDefProto = Message<'tensorflow.OpDef.AttrDef'> & {
  name: string;
  type: string;
  defaultValue?: AttrValue;
  description: string;
  hasMinimum: boolean;
  minimum: bigint;
  allowedValues?: AttrValue;
};

export type OpDeprecationProto = Message<'tensorflow.OpDeprecation'> & {
  version: number;
  explanation: string;
};

export type OpDefProto = Message<'tensorflow.OpDef'> & {
  name: string;
  inputArg: ArgDefProto[];
  outputArg: ArgDefProto[];
  controlOutput: string[];
  attr: AttrDefProto[];
  deprecation?: OpDeprecationProto;
  summary: string;
  description: string;
  isCommutative: boolean;
  isAggregate: boolean;
  isStateful: boolean;
  allowsUninitializedInput: boolean;
  isDistributedCommunication: boolean;
};

export type NodeDef = Message<'tensorflow.NodeDef'> & {
  name: string;
  op: string;
  input: string[];
  device: string;
  attr: Record<string, AttrValue>;
};

export type FunctionDef = Message<'tensorflow.FunctionDef'> & {
  signature?: OpDefProto;
  attr: Record<string, AttrValue>;
  nodeDef: NodeDef[];
  ret: Record<string, string>;
  controlRet: Record<string, string>;
};

export type GraphDef = Message<'tensorflow.GraphDef'> & {
  node: NodeDef[];
  versions?: Message<'tensorflow.VersionDef'> & { producer: number; minConsumer: number };
  library?: Message<'tensorflow.FunctionDefLibrary'> & { function: FunctionDef[] };
};

/** Messages by their name within the `tensorflow` package. */
export interface Messages extends ModelMessages {
  AttrValue: AttrValue;
  FullTypeDef: FullTypeDef;
  FunctionDef: FunctionDef;
  GraphDef: GraphDef;
  NameAttrList: NameAttrList;
  NodeDef: NodeDef;
  OpDef: OpDefProto;
  'OpDef.ArgDef': ArgDefProto;
  'OpDef.AttrDef': AttrDefProto;
  OpDeprecation: OpDeprecationProto;
  OpList: Message<'tensorflow.OpList'> & { op: OpDefProto[] };
  TensorProto: TensorProto;
  TensorShapeProto: TensorShapeProto;
}

export type MessageName = keyof Messages;
