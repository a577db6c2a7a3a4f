// Turns an op's inputs into tensors. The OpDef says which dtype a plain value should take.

import type { OpAttrs } from './call-site.js';
import { isDType, type DataTypeName, type DType } from './dtype.js';
import { describeValue, invalidArgument } from './errors.js';
import type { ArgDef } from './op-def-fields.js';
import { lengthAttrOf, type Signature } from './op-signature.js';
import { isTensorLike, summarizeOperand, toTensor, type Operand } from './operand.js';
import { chooseDType, tensorDType, type Summary } from './plain-value.js';
import { Tensor } from './tensor.js';

/** One input of an OpDef: an operand, or an array of them where the op takes a list. */
export type OpInput = Operand | readonly Operand[];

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
  const { defaultValue, allowedValues } = signature.attr(name);
  return chooseDType(
    summary,
    defaultValue as DataTypeName | undefined,
    allowedValues as DataTypeName[] | undefined,
  );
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
  if (signature.numListInputs === 0 && inputs.every((input) => input instanceof Tensor)) {
    return inputs as Tensor[];
  }

  const inferred = new Map<string, DType>();
  const dtypeFor = (arg: ArgDef, operand: Operand, position: number): DType => {
    const listed = attrs?.[arg.typeListAttr] as unknown[] | undefined;
    const given = arg.type ?? attrs?.[arg.typeAttr] ?? listed?.[position];
    if (isDType(given)) return given;
    if (!arg.typeAttr) return tensorDType(summarizeOperand(operand));
    const dtype = inferred.get(arg.typeAttr) ?? inferTypeAttr(signature, inputs, arg.typeAttr);
    inferred.set(arg.typeAttr, dtype);
    return dtype;
  };

  const tensors: Tensor[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index];
    const input = inputs[index];
    const what = `Input '${arg.name}' of ${signature.name}`;
    if (input === undefined || input === null) throw invalidArgument(`${what} is missing`);
    const operands = lengthAttrOf(arg) ? input : [input];
    if (!Array.isArray(operands)) {
      throw invalidArgument(`${what} must be an array of tensors, but is ${describeValue(input)}`);
    }
    for (let position = 0; position < operands.length; position++) {
      const operand: Operand = operands[position];
      const dtype = isTensorLike(operand) ? undefined : dtypeFor(arg, operand, position);
      const tensor = toTensor(operand, dtype, what);
      if (tensor !== operand) temporaries.push(tensor);
      tensors.push(tensor);
    }
  }
  return tensors;
}
