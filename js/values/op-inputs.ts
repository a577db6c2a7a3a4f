// Turns an op's inputs into tensors. The OpDef says which dtype a plain value should take.

import type { OpAttrs } from './call-site.js';
import { isDType, type DataTypeName, type DType } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import type { ArgDef, AttrDef } from '../registry/op-def-fields.js';
import { lengthAttrOf, type Signature } from '../registry/op-signature.js';
import { isTensorLike, summarizeOperand, toTensor, type Operand } from './operand.js';
import { chooseDType, tensorDType, type Summary } from '../base/plain-value.js';
import { Tensor } from './tensor.js';

/** One input of an OpDef: an operand, or an array of them where the op takes a list. */
export type OpInput = Operand | readonly Operand[];

// Choosing costs more than a small op, and plain numbers leave only a few cases.
const choices = new WeakMap<AttrDef, Partial<Record<Summary['numbers'], DType>>>();

function choiceFor(attr: AttrDef, summary: Summary): DType {
  const defaultType = attr.defaultValue as DataTypeName | undefined;
  const allowed = attr.allowedValues as DataTypeName[] | undefined;
  if (summary.naturalDType || summary.wholeNumber !== undefined) {
    return chooseDType(summary, defaultType, allowed);
  }
  let known = choices.get(attr);
  if (!known) choices.set(attr, (known = {}));
  return (known[summary.numbers] ??= chooseDType(summary, defaultType, allowed));
}

/** The dtype of a type attribute that was not given: a tensor's, or else one that suits them all. */
function inferTypeAttr(signature: Signature, inputs: readonly OpInput[], name: string): DType {
  const args = signature.def.inputArg;
  for (let i = 0; i < args.length; i++) {
    const input = inputs[i];
    if (args[i].typeAttr === name && isTensorLike(input)) return input.dtype;
  }
  const summary: Summary = { numbers: 'none' };
  for (let i = 0; i < args.length; i++) {
    if (args[i].typeAttr === name) summarizeOperand(inputs[i], summary);
  }
  if (summary.tensorDType) return summary.tensorDType;
  return choiceFor(signature.attr(name), summary);
}

/** The dtype of every tensor of an input that is not a list of mixed types. */
function argDType(
  signature: Signature,
  inputs: readonly OpInput[],
  attrs: OpAttrs | undefined,
  arg: ArgDef,
): DType | undefined {
  const given = arg.type ?? attrs?.[arg.typeAttr];
  if (isDType(given)) return given;
  return arg.typeAttr ? inferTypeAttr(signature, inputs, arg.typeAttr) : undefined;
}

/** The dtype of one item of a list of mixed types. */
function listedDType(types: unknown, position: number, operand: Operand): DType {
  const given = (types as unknown[] | undefined)?.[position];
  return isDType(given) ? given : tensorDType(summarizeOperand(operand));
}

/** The tensors for `inputs`, with lists flattened. Those made here are added to `temporaries`. */
export function convertInputs(
  signature: Signature,
  inputs: readonly OpInput[],
  attrs: OpAttrs | undefined,
  temporaries: Tensor[],
): Tensor[] {
  const args = signature.def.inputArg;
  if (inputs.length !== args.length) {
    throw invalidArgument(`${signature.name} takes ${args.length} inputs, not ${inputs.length}`);
  }
  const tensors: Tensor[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index];
    const input = inputs[index];
    const what = signature.inputLabels[index];
    if (input === undefined || input === null) throw invalidArgument(`${what} is missing`);
    const operands = lengthAttrOf(arg) ? input : [input];
    if (!Array.isArray(operands)) {
      throw invalidArgument(`${what} must be an array of tensors, but is ${describeValue(input)}`);
    }
    let dtype: DType | undefined;
    for (let position = 0; position < operands.length; position++) {
      const operand: Operand = operands[position];
      if (!isTensorLike(operand)) {
        if (arg.typeListAttr) dtype = listedDType(attrs?.[arg.typeListAttr], position, operand);
        else dtype ??= argDType(signature, inputs, attrs, arg);
      }
      const tensor = toTensor(operand, dtype, what);
      if (tensor !== operand) temporaries.push(tensor);
      tensors.push(tensor);
    }
  }
  return tensors;
}

/** Whether there is one tensor for each input, so that nothing has to be converted. */
export function fitsAsGiven(
  signature: Signature,
  inputs: readonly OpInput[],
): inputs is readonly Tensor[] {
  if (signature.numListInputs > 0 || inputs.length !== signature.inputLabels.length) return false;
  for (let i = 0; i < inputs.length; i++) if (!(inputs[i] instanceof Tensor)) return false;
  return true;
}

/** `attrs`, with what the core needs to tell where one list of inputs ends and the next starts. */
export function withListLengths(
  signature: Signature,
  inputs: readonly OpInput[],
  tensors: Tensor[],
  attrs: OpAttrs | undefined,
) {
  if (signature.numListInputs < 2) return attrs;
  const implied: Record<string, OpAttrs[string]> = { ...attrs };
  let start = 0;
  signature.def.inputArg.forEach((arg, index) => {
    const attr = lengthAttrOf(arg);
    const length = attr ? (inputs[index] as unknown[]).length : 1;
    const list = tensors.slice(start, (start += length));
    if (!attr) return;
    const value = (implied[attr] ??= arg.numberAttr ? length : list.map((each) => each.dtype));
    const expected = Array.isArray(value) ? value.length : Number(value);
    if (expected === length) return;
    throw invalidArgument(
      `Input '${arg.name}' of ${signature.name} has ${length} tensors, but ${attr} says ${expected}`,
    );
  });
  return implied;
}
