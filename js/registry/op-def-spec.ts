// Parses the strings of TensorFlow's REGISTER_OP, such as 'x: N * T' and 'N: int >= 1'.

import { dataTypeNumber, dtypeToEnum } from '../base/dtype.js';
import { invalidArgument } from '../base/errors.js';
import { writeAttrDef, type AttrDefInit } from './op-def-fields.js';
import { parseAttrType } from '../proto/attr-value.js';
import { createMessage } from '../proto/codec.js';
import { textToMessage } from '../proto/text-parser.js';
import type {
  OpDef_ArgDef,
  OpDef_AttrDef,
  AttrValue,
  OpDef as OpDefProto,
} from '../generated/messages.js';

const ARG_SPEC = /^(\w+)\s*:\s*(Ref\s*\(\s*)?(?:(\w+)\s*\*\s*)?(\w+)(\s*\))?$/;
const ATTR_SPEC =
  /^(\w+)\s*:\s*(list\s*\(\s*)?(\w+|\{[^{}]*\})(\s*\))?\s*(?:>=\s*(-?\d+)\s*)?(?:=(.+))?$/s;

const C_TYPE_NAMES = new Map([
  ['half', 'float16'],
  ['float', 'float32'],
  ['double', 'float64'],
]);

// In TensorFlow's order, so that a spec gives an OpDef equal to TensorFlow's.
const TYPE_FAMILIES = new Map([
  [
    'numbertype',
    'float double int32 uint8 int16 int8 complex64 int64 qint8 quint8 qint32 bfloat16 qint16 ' +
      'quint16 uint16 complex128 half uint32 uint64',
  ],
  [
    'realnumbertype',
    'float double int32 uint8 int16 int8 int64 bfloat16 uint16 half uint32 uint64',
  ],
  ['quantizedtype', 'qint8 quint8 qint32 qint16 quint16'],
]);

function dtypeNameOf(word: string): string {
  return C_TYPE_NAMES.get(word) ?? word;
}

function expandTypes(word: string): string[] {
  return (TYPE_FAMILIES.get(word)?.split(' ') ?? [word]).map(dtypeNameOf);
}

/** Parses an arg. Any name that is not a dtype becomes its `typeAttr` until `resolveArgSpec`. */
export function parseArgSpec(spec: string): OpDef_ArgDef {
  const [, name, refOpen, numberAttr, typeWord, refClose] = ARG_SPEC.exec(spec.trim()) ?? [];
  if (!name || !refOpen !== !refClose) {
    throw invalidArgument(
      `Cannot parse the arg '${spec}'; write it like 'x: float32', 'x: T', 'x: N * T' or 'x: Ref(T)'`,
    );
  }
  const type = dataTypeNumber(dtypeNameOf(typeWord));
  const typeAttr = type === undefined ? typeWord : '';
  return createMessage('OpDef.ArgDef', { name, type, typeAttr, numberAttr, isRef: !!refOpen });
}

/** Fills in what a spec leaves to the attrs, which may be added after it, as REGISTER_OP does. */
export function resolveArgSpec(arg: OpDef_ArgDef, op: OpDefProto): void {
  const attrNamed = (name: string) => {
    const attr = op.attr.find((candidate) => candidate.name === name);
    if (attr) return attr;
    throw invalidArgument(`Arg '${arg.name}' of ${op.name} refers to the unknown attr '${name}'`);
  };
  if (arg.typeAttr && attrNamed(arg.typeAttr).type === 'list(type)') {
    [arg.typeListAttr, arg.typeAttr] = [arg.typeAttr, ''];
  }
  const lengthName = arg.numberAttr || arg.typeListAttr;
  const length = lengthName ? attrNamed(lengthName) : undefined;
  if (length && !length.hasMinimum) Object.assign(length, { hasMinimum: true, minimum: 1n });
  if (arg.type === dtypeToEnum('resource')) op.isStateful = true;
}

function parseAttrText(text: string, spec: string): AttrValue {
  try {
    return textToMessage('AttrValue', text);
  } catch (error) {
    // The position would be one in `text`, which the user never wrote.
    const cause = (error as Error).cause as Error;
    throw invalidArgument(`Cannot parse the attr '${spec}': ${cause.message}`, { cause });
  }
}

/** Parses an attr. Defaults are in the protobuf text format, as in `'T: type = DT_FLOAT'`. */
export function parseAttrSpec(spec: string): OpDef_AttrDef {
  const [, name, listOpen, item, listClose, minimum, defaultText] =
    ATTR_SPEC.exec(spec.trim()) ?? [];
  if (!name || !listOpen !== !listClose) {
    throw invalidArgument(
      `Cannot parse the attr '${spec}'; write it like 'axis: int = 0', 'N: int >= 1', ` +
        `'T: {float, int32} = DT_FLOAT' or "padding: {'SAME', 'VALID'}"`,
    );
  }
  const choices = item.startsWith('{') ? item.slice(1, -1).trim() : undefined;
  const hasStringChoices = choices !== undefined && /^['"]/.test(choices);
  const hasTypeChoices = !hasStringChoices && (choices !== undefined || TYPE_FAMILIES.has(item));
  const itemType = hasStringChoices ? 'string' : hasTypeChoices ? 'type' : item;
  const init: AttrDefInit = {
    name,
    type: listOpen ? `list(${itemType})` : itemType,
    minimum: minimum === undefined ? undefined : BigInt(minimum),
    allowedValues: hasTypeChoices
      ? (choices ?? item).split(',').flatMap((word) => expandTypes(word.trim()))
      : undefined,
  };
  const attr = writeAttrDef(init);
  if (hasStringChoices) attr.allowedValues = parseAttrText(`list { s: [${choices}] }`, spec);
  if (defaultText !== undefined) {
    const text = `${parseAttrType(attr.type, name).field}: ${defaultText}`;
    attr.defaultValue = parseAttrText(listOpen ? `list { ${text} }` : text, spec);
  }
  return attr;
}
