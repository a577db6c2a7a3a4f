// Attribute values between plain JavaScript and AttrValue messages.

import { expect, test } from 'vitest';
import { dataTypeName, dataTypeNumber } from '../../../js/base/dtype.js';
import { DataTypeSchema } from '../../../js/generated/proto/types_pb.js';
import { fromAttrValue, toAttrValue } from '../../../js/proto/attr-value.js';
import { messageToText } from '../../../js/proto/codec.js';
import { textToMessage } from '../../../js/proto/text-parser.js';

const tensor = textToMessage('TensorProto', 'dtype: DT_INT32 int_val: 7');

test.each([
  ['string', 'é', 's: "\\303\\251"'],
  ['string', Uint8Array.of(255), 's: "\\377"'],
  ['int', -3, 'i: -3'],
  ['int', 2n ** 63n - 1n, 'i: 9223372036854775807'],
  ['int', { placeholder: 'N' }, 'placeholder: "N"'],
  ['float', 0.5, 'f: 0.5'],
  ['float', -Infinity, 'f: -inf'],
  ['bool', false, 'b: false'],
  ['type', 'float16', 'type: DT_HALF'],
  ['type', 'int32_ref', 'type: DT_INT32_REF'],
  ['shape', [], 'shape { }'],
  ['shape', null, 'shape { unknown_rank: true }'],
  ['shape', [null, 0, 2], 'shape { dim { size: -1 } dim { } dim { size: 2 } }'],
  ['tensor', tensor, 'tensor { dtype: DT_INT32 int_val: 7 }'],
  [
    'func',
    { name: 'f', attr: { T: 'bool', scales: [1, 0.5] } },
    'func { name: "f" attr { key: "T" value { type: DT_BOOL } } ' +
      'attr { key: "scales" value { list { f: 1.0 f: 0.5 } } } }',
  ],
  ['list(int)', [], 'list { }'],
  ['list(string)', ['a', ''], 'list { s: "a" s: "" }'],
  ['list(shape)', [[1], null], 'list { shape { dim { size: 1 } } shape { unknown_rank: true } }'],
])('%s converts both ways (%#)', (type, value, text) => {
  const message = toAttrValue(value, type, 'a');
  expect(messageToText('AttrValue', message).replace(/\s+/g, ' ').trim()).toBe(text);
  expect(fromAttrValue(textToMessage('AttrValue', text))).toEqual(value);
});

test('typed arrays serve as lists, and a name as a function', () => {
  expect(fromAttrValue(toAttrValue(Int32Array.of(1, 2), 'list(int)', 'a'))).toEqual([1, 2]);
  expect(fromAttrValue(toAttrValue('f', 'func', 'a'))).toEqual({ name: 'f', attr: {} });
});

test.each([
  ['int', 1.5, 'a must be an integer, but is 1.5'],
  ['int', 2n ** 63n, 'a must be within int64, but is 9223372036854775808'],
  ['float', '1', 'a must be a number, but is "1"'],
  ['float', 1e39, 'a must be within float32, but is 1e+39'],
  ['bool', 1, 'a must be a boolean, but is 1'],
  ['string', undefined, 'a must be a string, but is undefined'],
  ['type', 'real', `a must be a dtype name such as 'float32', but is "real"`],
  ['shape', [2, -2], 'a: dimension 1 must be at least 0, or null, but is -2'],
  ['tensor', [1], 'a must be a tensor, but is an array of length 1'],
  ['func', null, "a must be a function's name, or { name, attr }, but is null"],
  ['list(int)', 1, 'a must be an array, for list(int), but is 1'],
  ['list(int)', [1, null], 'a: item 1 must be an integer, but is null'],
  ['integer', 1, 'a has the unknown type "integer"'],
])('%s refuses a bad value (%#)', (type, value, message) => {
  expect(() => toAttrValue(value, type, 'a')).toThrow(message);
});

test('the dtype table agrees with the DataType enum', () => {
  const renamed = { half: 'float16', float: 'float32', double: 'float64' };
  for (const { name, number } of DataTypeSchema.values) {
    const expected = name
      .slice('DT_'.length)
      .toLowerCase()
      .replace(/^(half|float|double)(?=_ref|$)/, (word) => renamed[word as keyof typeof renamed]);
    expect([dataTypeName(number), dataTypeNumber(expected)]).toEqual([expected, number]);
  }
});
