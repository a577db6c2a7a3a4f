// The descriptors that we make from a table, against those that the library makes from proto/.

import type { DescEnum, DescField, DescMessage } from '@bufbuild/protobuf';
import { expect, test } from 'vitest';
import * as generated from '../../../js/generated/messages.js';
import { describe, findMessage } from '../../../js/proto/descriptors.js';

const schemas = Object.values(generated) as unknown as (DescMessage | DescEnum)[];
const nameOf = (type?: DescMessage | DescEnum) =>
  type?.typeName.replace(/^(tensorflow|google\.protobuf)\./, '');

function factsOf(field: DescField) {
  const all = field as unknown as Record<string, unknown>;
  const plain = ['name', 'localName', 'jsonName', 'number', 'presence', 'utf8Validation', 'scalar'];
  const ofKind = ['fieldKind', 'listKind', 'packed', 'mapKind', 'mapKey'];
  return {
    ...Object.fromEntries([...plain, ...ofKind].map((key) => [key, all[key]])),
    message: nameOf(field.message),
    enum: nameOf(field.enum),
    oneof: field.oneof?.localName,
    default: 'getDefaultValue' in field ? field.getDefaultValue?.() : undefined,
  };
}

function summaryOf(type: DescMessage | DescEnum) {
  if (type.kind === 'enum') {
    return type.values.map(({ name, number }) => [name, type.value[number].name, type.open]);
  }
  return {
    name: type.name,
    edition: type.file.edition,
    reserved: type.proto.reservedName,
    fields: type.fields.map(factsOf),
    members: type.members.map(({ kind, localName }) => [kind, localName]),
    oneofs: type.oneofs.map(({ fields }) => fields.map(({ name }) => name)),
  };
}

test('every message and enum is described as the library would', () => {
  const types = schemas.filter(({ kind }) => kind === 'message' || kind === 'enum');
  expect(types.length).toBeGreaterThan(50);
  for (const type of types) expect(summaryOf(describe(nameOf(type)!))).toEqual(summaryOf(type));
});

test('only messages are found by their full names', () => {
  expect(findMessage('tensorflow.OpDef.ArgDef')?.name).toBe('ArgDef');
  expect(findMessage('google.protobuf.Any')?.fields).toHaveLength(2);
  for (const name of ['OpDef', 'tensorflow.DataType', 'tensorflow.constructor']) {
    expect(findMessage(name)).toBeUndefined();
  }
});
