// A .tflite file as plain objects, with its indices checked and resolved.

import type { DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import { checkShape, type Shape } from '../../base/shape.js';
import { damaged, Table, type Read } from './flatbuffer.js';
import * as schema from './schema.js';

/** A level `q` stands for `scale * (q - zeroPoint)`: one of each, or one for each index along `axis`. */
export interface Quantization {
  readonly scales: number[];
  readonly zeroPoints: number[];
  readonly axis: number;
}

export interface FileTensor {
  readonly name: string;
  /** int8 for a tensor that `isInt4`. */
  readonly dtype: DType;
  readonly isInt4: boolean;
  /** With 1 for a size that is free. */
  readonly dims: number[];
  readonly shape: Shape;
  /** Whether its writer marks every size and rank that is free, which early ones did not. */
  readonly hasSureShape: boolean;
  readonly data: Uint8Array;
  readonly isVariable: boolean;
  readonly sparsity: Table;
  readonly quantization: Quantization | undefined;
  /** For scales that each serve a run of the last axis: the indices of the tensors that hold them. */
  readonly blocks: Read<typeof schema.BLOCKWISE> | undefined;
}

export interface Operator {
  /** Such as `'CONV_2D'`, or a custom operator's own. */
  readonly name: string;
  readonly isCustom: boolean;
  readonly version: number;
  readonly inputs: (FileTensor | undefined)[];
  readonly outputs: FileTensor[];
  readonly options: Table;
  readonly customOptions: Uint8Array;
}

export interface Subgraph {
  readonly tensors: FileTensor[];
  readonly inputs: FileTensor[];
  readonly outputs: FileTensor[];
  readonly operators: Operator[];
}

export type KeyedTensor = [key: string, tensor: FileTensor];

export interface FileSignature {
  readonly key: string;
  readonly subgraph: Subgraph;
  readonly inputs: KeyedTensor[];
  readonly outputs: KeyedTensor[];
}

export interface ModelFile {
  readonly size: number;
  readonly subgraphs: Subgraph[];
  readonly signatures: FileSignature[];
}

export function itemAt<T>(items: readonly T[], index: number, what: string): T {
  if (index in items) return items[index];
  throw damaged(`it refers to ${what} ${index}, but has ${items.length}`);
}

export const unsupported = (what: string) =>
  new OpError('UNIMPLEMENTED', `${what} is not supported`);

export function dtypeOfCode(code: number): DType {
  const type = schema.TENSOR_TYPES[code];
  if (!type) throw unsupported(`TFLite's tensor type ${code}`);
  return type === 'int4' ? 'int8' : type;
}

function readQuantization(table: Table, dtype: DType, dims: number[], name: string) {
  const { scales, zeroPoints, axis, detailsType, details } = table.read(schema.QUANTIZATION);
  const blocks =
    detailsType === schema.BLOCKWISE_DETAILS ? details.read(schema.BLOCKWISE) : undefined;
  if (detailsType && !blocks) throw unsupported(`The custom quantization of '${name}'`);
  if (!dtype.includes('int') || scales.every((scale) => scale === 0))
    return { blocks, quantization: undefined };
  // Early writers gave a depthwise bias the axis of its filter.
  const ownAxis = dims.length === 1 ? 0 : axis;
  const fits = scales.length === 1 || scales.length === dims[ownAxis];
  if (!fits || (zeroPoints.length > 1 && zeroPoints.length !== scales.length))
    throw damaged(`the scales and zero points of '${name}' do not fit its shape`);
  const points = scales.map((_, index) => zeroPoints[index] ?? zeroPoints[0] ?? 0);
  return { blocks, quantization: { scales, zeroPoints: points, axis: ownAxis } };
}

function readTensors(tables: Table[], buffers: Uint8Array[]): FileTensor[] {
  const tensors = tables.map((table) => table.read(schema.TENSOR));
  const hasSureShape = tensors.some(({ hasRank }) => hasRank);
  return tensors.map(({ name, type, buffer, isVariable, sparsity, ...stored }) => {
    const dtype = dtypeOfCode(type);
    const what = `The shape of '${name}'`;
    const sizes = checkShape(stored.shape, what, { allowUnknown: true });
    const dims = sizes.map(Math.abs);
    const declared = stored.shapeSignature.length > 0 ? stored.shapeSignature : sizes;
    const free = checkShape(declared, what, { allowUnknown: true });
    const hasAnyRank = hasSureShape && !stored.hasRank && free.length === 0;
    return {
      name,
      dtype,
      isInt4: schema.TENSOR_TYPES[type] === 'int4',
      dims,
      shape: hasAnyRank ? null : free.map((size) => (size < 0 ? null : size)),
      hasSureShape,
      data: buffer === 0 ? new Uint8Array() : itemAt(buffers, buffer, 'buffer'),
      isVariable,
      sparsity,
      ...readQuantization(stored.quantization, dtype, dims, name),
    };
  });
}

type OperatorCode = Pick<Operator, 'name' | 'isCustom' | 'version'>;

function readOperatorCode(table: Table): OperatorCode {
  const { earlyCode, code, customCode, version } = table.read(schema.OPERATOR_CODE);
  const number = Math.max(earlyCode, code);
  const name = schema.BUILTIN_OPERATORS[number] ?? `builtin operator ${number}`;
  const isCustom = name === 'CUSTOM';
  return { name: isCustom ? customCode : name, isCustom, version };
}

// An offset of 1 only marks a file whose data lies after the flatbuffer.
const inOrAfter = (table: Table, data: Uint8Array, offset: number, size: number) =>
  offset > 1 ? table.bytesAt(offset, size) : data;

function readSubgraph(table: Table, codes: OperatorCode[], buffers: Uint8Array[]): Subgraph {
  const stored = table.read(schema.SUBGRAPH);
  const tensors = readTensors(stored.tensors, buffers);
  const tensorAt = (index: number) => itemAt(tensors, index, 'tensor');
  const operators = stored.operators.map((each) => {
    const { codeIndex, inputs, outputs, options, laterOptions, ...custom } = each.read(
      schema.OPERATOR,
    );
    const { customOptions, customOptionsOffset, customOptionsSize } = custom;
    return {
      ...itemAt(codes, codeIndex, 'operator code'),
      inputs: inputs.map((index) => (index === -1 ? undefined : tensorAt(index))),
      outputs: outputs.map(tensorAt),
      options: laterOptions.isPresent ? laterOptions : options,
      customOptions: inOrAfter(each, customOptions, customOptionsOffset, customOptionsSize),
    };
  });
  const [inputs, outputs] = [stored.inputs.map(tensorAt), stored.outputs.map(tensorAt)];
  return { tensors, inputs, outputs, operators };
}

function readSignature(table: Table, subgraphs: Subgraph[]): FileSignature {
  const stored = table.read(schema.SIGNATURE);
  const subgraph = itemAt(subgraphs, stored.subgraph, 'subgraph');
  const keyed = (entry: Table): KeyedTensor => {
    const { key, tensor } = entry.read(schema.SIGNATURE_ENTRY);
    return [key, itemAt(subgraph.tensors, tensor, 'tensor')];
  };
  const [inputs, outputs] = [stored.inputs.map(keyed), stored.outputs.map(keyed)];
  return { key: stored.key, subgraph, inputs, outputs };
}

/** The result holds views of `bytes`. */
export function readModelFile(bytes: Uint8Array): ModelFile {
  const model = Table.rootOf(bytes).read(schema.MODEL);
  if (model.version !== 3) throw unsupported(`Version ${model.version} of TFLite's format`);
  const codes = model.operatorCodes.map(readOperatorCode);
  const buffers = model.buffers.map((table) => {
    const { data, offset, size } = table.read(schema.BUFFER);
    return inOrAfter(table, data, offset, size);
  });
  const subgraphs = model.subgraphs.map((table) => readSubgraph(table, codes, buffers));
  if (subgraphs.length === 0) throw damaged('it has no subgraph');
  const signatures = model.signatures.map((table) => readSignature(table, subgraphs));
  return { size: bytes.length, subgraphs, signatures };
}
