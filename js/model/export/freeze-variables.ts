// Rewrites the users of variables that have become constants, down through the functions they call.

import { clone } from '@bufbuild/protobuf';
import { dtypeToEnum, type DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import { opDef } from '../../registry/op-signature.js';
import { toShapeProto } from '../../proto/attr-value.js';
import type {
  AttrValue_ListValue,
  FunctionDef,
  GraphDef,
  NameAttrList,
  NodeDef,
} from '../../generated/messages.js';
import { schemaOf } from '../../proto/schema.js';
import {
  attrOf,
  deleteAttrs,
  functionsByName,
  functionsOf,
  isControl,
  nodeNameOf,
  plainConstantNode,
  readAttr,
  requireAttr,
} from '../node-defs.js';
import { nameMaker } from '../../base/unique-names.js';
import { NodeList } from './node-list.js';

/** The tensors that were handles and are now values, as `node:index`, with their dtypes. */
type Frozen = Map<string, DType>;

const FORWARDS_FIRST = /^(Ref)?(Identity|Enter|Switch)$/;
const FORWARDS_ALL = /^(IdentityN|(Stateless)?While)$/;
const CALLS = /^((Stateful)?PartitionedCall|(Stateless)?(If|Case))$/;

const tensorKey = (input: string) => `${nodeNameOf(input)}:${/:(\d+)$/.exec(input)?.[1] ?? 0}`;
const listAttr = (node: NodeDef, name: string) =>
  requireAttr(node, name, 'list').value.value as AttrValue_ListValue;

/** Adds the outputs that merely pass a frozen tensor on. */
function spread(nodes: readonly NodeDef[], frozen: Frozen): void {
  const uses = new Map<string, [NodeDef, number][]>();
  for (const node of nodes) {
    node.input.forEach((input, index) => {
      if (isControl(input)) return;
      const key = tensorKey(input);
      if (!uses.get(key)?.push([node, index])) uses.set(key, [[node, index]]);
    });
  }
  for (const [key, dtype] of frozen) {
    for (const [{ name, op }, index] of uses.get(key) ?? []) {
      if (FORWARDS_ALL.test(op) || (FORWARDS_FIRST.test(op) && index === 0))
        frozen.set(`${name}:${index}`, dtype);
      if (op.endsWith('Switch') && index === 0) frozen.set(`${name}:1`, dtype);
    }
  }
}

function refuse({ name, op }: NodeDef): never {
  throw invalidArgument(
    `Cannot freeze the graph: node '${name}' (${op}) needs a variable, not just its value`,
  );
}

/** Turns an op on a handle into the same op on the value. */
function readDirectly(list: NodeList, node: NodeDef, dtype: DType): void {
  const type = attrOf('type', dtype);
  const { input, attr } = node;
  switch (node.op) {
    case 'ReadVariableOp':
      return list.replace(node, 'Identity', input, { T: type });
    case 'VariableShape':
      return list.replace(node, 'Shape', input, {
        T: type,
        out_type: attr.out_type ?? attrOf('type', 'int32'),
      });
    case 'ResourceGatherNd':
      return list.replace(node, 'GatherNd', input, {
        Tparams: type,
        Tindices: requireAttr(node, 'Tindices', 'type'),
      });
    case 'ResourceGather': {
      const batchDims = (readAttr(node, 'batch_dims') ?? 0) as number;
      const axis = list.addConstant(`${node.name}/axis`, batchDims, 'int32', input[0]);
      return list.replace(node, 'GatherV2', input.toSpliced(2, 0, axis), {
        Tparams: type,
        Tindices: requireAttr(node, 'Tindices', 'type'),
        Taxis: attrOf('type', 'int32'),
        batch_dims: attrOf('int', batchDims),
      });
    }
    case 'VarIsInitializedOp':
      return list.replace(
        node,
        'Const',
        [`^${nodeNameOf(input[0])}`],
        plainConstantNode('', true, 'bool').attr,
      );
    default:
      refuse(node);
  }
}

class Freezer {
  readonly #library: FunctionDef[];
  readonly #originals: ReadonlyMap<string, FunctionDef>;
  readonly #uniqueName: (wanted: string) => string;
  readonly #specialized = new Map<string, string>();
  // A list, since calls can nest deeper than the stack.
  readonly #pending: (() => void)[] = [];

  constructor(graphDef: GraphDef) {
    this.#library = graphDef.library?.function ?? [];
    this.#originals = functionsByName(graphDef);
    this.#uniqueName = nameMaker(this.#originals.keys());
  }

  run(nodes: NodeDef[], frozen: Frozen): void {
    this.#rewrite(new NodeList(nodes), frozen);
    for (const rewrite of this.#pending) rewrite();
  }

  #rewrite(list: NodeList, frozen: Frozen): void {
    spread(list.nodes, frozen);
    for (const node of [...list.nodes]) {
      const dtypes = node.input
        .filter((input) => !isControl(input))
        .map((input) => frozen.get(tensorKey(input)));
      if (!dtypes.some(Boolean)) continue;
      deleteAttrs(node, '_read_only_resource_inputs', '_handle_dtypes', '_handle_shapes');
      Object.assign(node, { experimentalType: undefined });
      if (FORWARDS_FIRST.test(node.op)) node.attr.T = attrOf('type', dtypes[0]);
      else if (FORWARDS_ALL.test(node.op)) this.#retype(node, 'T', dtypes);
      else if (CALLS.test(node.op))
        this.#retype(node, 'Tin', node.op.endsWith('Call') ? dtypes : dtypes.slice(1));
      else readDirectly(list, node, dtypes[0] ?? refuse(node));
    }
    list.finish();
  }

  #retype(node: NodeDef, typesAttr: string, dtypes: (DType | undefined)[]): void {
    const isLoop = node.op.endsWith('While');
    const shapes = isLoop && node.attr.output_shapes ? listAttr(node, 'output_shapes').shape : [];
    const types = listAttr(node, typesAttr).type;
    if (types.length !== dtypes.length) {
      throw invalidArgument(`Node '${node.name}' has not as many inputs as '${typesAttr}' says`);
    }
    dtypes.forEach((dtype, index) => {
      if (!dtype) return;
      types[index] = dtypeToEnum(dtype);
      if (shapes[index]) shapes[index] = toShapeProto(null, 'shape');
    });
    for (const callee of functionsOf(node))
      callee.name = this.#specialize(callee, dtypes, isLoop ? undefined : node);
  }

  /** A copy of a function that takes values. Unless it is a loop's, `caller` expects no handle back. */
  #specialize({ name }: NameAttrList, dtypes: (DType | undefined)[], caller?: NodeDef): string {
    const id = `${name}(${dtypes})`;
    const original = this.#originals.get(name);
    if (this.#specialized.has(id) || !original) return this.#specialized.get(id) ?? name;
    const copy = Object.assign(clone(schemaOf('FunctionDef'), original), {
      argAttr: {},
      resourceArgUniqueId: {},
    });
    const signature = copy.signature!;
    this.#specialized.set(id, (signature.name = this.#uniqueName(`${name}_frozen`)));
    this.#library.push(copy);
    delete copy.attr._input_shapes;
    const asValue = (dtype: DType) => ({
      type: dtypeToEnum(dtype),
      handleData: [],
      experimentalFullType: undefined,
    });
    const frozen: Frozen = new Map();
    signature.inputArg.forEach((arg, index) => {
      if (!dtypes[index]) return;
      frozen.set(tensorKey(arg.name), dtypes[index]);
      Object.assign(arg, asValue(dtypes[index]));
    });
    this.#pending.push(() => {
      this.#rewrite(new NodeList(copy), frozen);
      const results = new Map(Object.entries(copy.ret));
      for (const arg of signature.outputArg) {
        const dtype = frozen.get(tensorKey(results.get(arg.name) ?? ''));
        if (dtype) Object.assign(arg, caller ? refuse(caller) : asValue(dtype));
      }
    });
    return signature.name;
  }
}

/** A reference variable's users already take its value, unless they ask for the reference. */
function freezeReferences(nodes: readonly NodeDef[], frozen: Frozen): void {
  spread(
    nodes.filter(({ op }) => op.startsWith('Ref')),
    frozen,
  );
  for (const node of nodes) {
    if (!node.input[0] || isControl(node.input[0]) || !frozen.has(tensorKey(node.input[0])))
      continue;
    if (FORWARDS_FIRST.test(node.op)) node.op = node.op.replace(/^Ref/, '');
    else if (opDef(node.op).inputArg[0]?.isRef) refuse(node);
  }
}

/** Makes each variable's node the `Const` of the same name in `constants`. */
export function freezeVariables(graphDef: GraphDef, constants: ReadonlyMap<string, NodeDef>): void {
  const [resources, references]: Frozen[] = [new Map(), new Map()];
  graphDef.node = graphDef.node.map((node) => {
    const constant = constants.get(node.name);
    if (!constant) return node;
    (node.op === 'VarHandleOp' ? resources : references).set(
      tensorKey(node.name),
      readAttr(constant, 'dtype') as DType,
    );
    return Object.assign(constant, { input: node.input });
  });
  freezeReferences(graphDef.node, references);
  new Freezer(graphDef).run(graphDef.node, resources);
}
