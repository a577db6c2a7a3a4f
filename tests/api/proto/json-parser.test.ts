import { create, fromJson, toJson } from '@bufbuild/protobuf';
import { expect, test } from 'vitest';

import { GraphDefSchema } from '../../../js/generated/proto/graph_pb.js';
import { encodeMessage } from '../../../js/proto/codec.js';
import { messageFromJson } from '../../../js/proto/json-parser.js';
import { invalid } from '../support/errors.js';

const withAttr = (value: unknown) => ({ node: [{ name: 'n', attr: { a: value } }] });

test.each([
  { i: '-9223372036854775808' },
  { i: 7 },
  { f: '-Infinity' },
  { f: 'NaN' },
  { f: '0.25' },
  { b: false },
  { s: '-_8' },
  { type: 'DT_HALF' },
  { type: 9 },
  { type: 'DT_FROM_THE_FUTURE' },
  { shape: { unknown_rank: true } },
  { shape: { dim: [{ size: '-1' }, {}] }, unheardOf: [1] },
  { list: { i: [], type: ['DT_INT32', 1], func: [{ name: 'f', attr: { k: { b: true } } }] } },
  { tensor: { uint64Val: ['18446744073709551615'], halfVal: [15360], tensorShape: null } },
])('%j is read as the library reads it', (value) => {
  const json = withAttr(value);
  const expected = fromJson(GraphDefSchema, json as never, { ignoreUnknownFields: true });
  const read = messageFromJson('GraphDef', json);
  expect(toJson(GraphDefSchema, create(GraphDefSchema, read))).toEqual(
    toJson(GraphDefSchema, expected),
  );
  expect(encodeMessage('GraphDef', read)).toEqual(encodeMessage('GraphDef', expected));
});

test.each([
  [{ i: '9223372036854775808' }, 'AttrValue.i cannot be'],
  [{ i: 1.5 }, 'AttrValue.i cannot be 1.5'],
  [{ i: '' }, 'AttrValue.i cannot be'],
  [{ f: 'one' }, 'AttrValue.f cannot be'],
  [{ b: 'true' }, 'AttrValue.b cannot be'],
  [{ list: { i: 1 } }, 'ListValue.i cannot be 1'],
  [{ list: { i: [null] } }, 'ListValue.i cannot be null'],
  [{ shape: [] }, 'AttrValue.shape cannot be'],
  [{ i: 1, f: 1 }, 'AttrValue.value is set twice'],
])('%j is refused', (value, message) => {
  expect(() => messageFromJson('GraphDef', withAttr(value))).toThrow(invalid(message));
});

test('so is endless nesting', () => {
  let value: object = {};
  for (let i = 0; i < 100_000; i++) value = { func: { attr: { a: value } } };
  expect(() => messageFromJson('GraphDef', withAttr(value))).toThrow(invalid('nested over 100'));
});
