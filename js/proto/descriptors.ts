// Describes messages to @bufbuild/protobuf from a table that the build writes. The library's own
// way, which parses a FileDescriptorSet, is four times the download and slower to start.

import { ScalarType, type DescEnum, type DescMessage } from '@bufbuild/protobuf';
import { protoCamelCase } from '@bufbuild/protobuf/reflect';
import { ENUMS, MESSAGES, type FieldRow } from '../generated/descriptors.js';

const PACKAGE = 'tensorflow.';
const ANY = 'google.protobuf.Any';
// Numbers from descriptor.proto.
const FILE = { edition: 999 };
const EXPLICIT = 1;
const IMPLICIT = 2;

const described = new Map<string, DescMessage | DescEnum>();

// The C++ needs an Any of its own, but only the standard one has the `[type_url] { ... }` text form.
const typeNameOf = (name: string) => (name === 'Any' ? ANY : PACKAGE + name);

function header(kind: 'message' | 'enum', name: string) {
  const typeName = typeNameOf(name);
  const toString = () => `${kind} ${typeName}`;
  return { kind, typeName, name: name.replace(/.*\./, ''), file: FILE, toString };
}

function describeEnum(enumName: string): DescEnum {
  const values = Object.entries(ENUMS[enumName]).map(([name, number]) => ({
    name,
    jsonName: name,
    number,
  }));
  const value = Object.fromEntries(values.map((each) => [each.number, each]));
  return { ...header('enum', enumName), open: true, values, value } as unknown as DescEnum;
}

function describeField(parent: DescMessage, [name, number, type, label]: FieldRow) {
  const item = typeof type === 'string' ? describe(type) : undefined;
  const itemKind = item?.kind ?? 'scalar';
  const isList = label === 'repeated';
  const isMap = typeof label === 'number';
  const localName = protoCamelCase(name);
  const isDelimited = [ScalarType.STRING, ScalarType.BYTES, item?.kind === 'message' && type];
  return {
    kind: 'field',
    parent,
    name,
    localName,
    jsonName: localName,
    number,
    fieldKind: isList ? 'list' : isMap ? 'map' : itemKind,
    [itemKind]: item ?? type,
    ...(isList && { listKind: itemKind, packed: !isDelimited.includes(type) }),
    ...(isMap && { mapKind: itemKind, mapKey: label }),
    presence: !isList && !isMap && (label || itemKind === 'message') ? EXPLICIT : IMPLICIT,
    utf8Validation: true,
    oneof: undefined as object | undefined,
    getDefaultValue: () => undefined,
    toString: () => `field ${parent.typeName}.${name}`,
  };
}

function describeMessage(name: string): DescMessage {
  const fields: object[] = [];
  const members: object[] = [];
  const field: Record<string, object> = {};
  const parts = { fields, members, field, proto: { reservedName: [] } };
  const parent = { ...header('message', name), ...parts } as unknown as DescMessage;
  // Before its fields, which may lead back to it.
  described.set(name, parent);
  const oneofs = new Map<string, { fields: object[] }>();
  for (const row of MESSAGES[name]) {
    const added = describeField(parent, row);
    fields.push((field[added.localName] = added));
    const label = row[3];
    if (typeof label !== 'string' || label === 'repeated' || label === 'optional') {
      members.push(added);
      continue;
    }
    if (!oneofs.has(label)) {
      const names = { name: label, localName: protoCamelCase(label) };
      const toString = () => `oneof ${parent.typeName}.${label}`;
      const oneof = { kind: 'oneof', parent, ...names, fields: [], toString };
      oneofs.set(label, oneof);
      members.push(oneof);
    }
    (added.oneof = oneofs.get(label)!).fields.push(added);
  }
  return Object.assign(parent, { oneofs: [...oneofs.values()] });
}

/** A message or an enum, by its name within the `tensorflow` package. */
export function describe(name: string): DescMessage | DescEnum {
  if (!described.has(name)) {
    described.set(name, name in ENUMS ? describeEnum(name) : describeMessage(name));
  }
  return described.get(name)!;
}

/** The message with that full name, if there is one. */
export function findMessage(typeName: string): DescMessage | undefined {
  const name = Object.keys(MESSAGES).find((each) => typeNameOf(each) === typeName);
  return name === undefined ? undefined : (describe(name) as DescMessage);
}
