// The protobuf text format, against what TensorFlow's Python prints.

import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { binaryToText, decodeMessage } from '../../../js/proto/codec.js';
import { textToBinary, textToMessage } from '../../../js/proto/text-parser.js';

const fixture = (path: string) => readFileSync(new URL(`../../fixtures/${path}`, import.meta.url));

describe.each([
  ['TensorProto', 'protos/edge_values'],
  ['SavedModel', 'protos/saved_model'],
  ['GraphDef', 'graphs/embedding_classifier'],
] as const)('%s', (name, stem) => {
  const binary = new Uint8Array(fixture(`${stem}.pb`));
  const text = fixture(`${stem}.pbtxt`).toString();

  test('prints as TensorFlow does', () => {
    expect(binaryToText(name, binary)).toBe(text);
  });

  test("parses TensorFlow's text to the message it encoded", () => {
    expect(decodeMessage(name, textToBinary(name, text))).toEqual(decodeMessage(name, binary));
  });
});

test('a byte-order mark, CRLF, comments and the short forms load', () => {
  const text = '\ufeff# A graph\r\nnode: < name: \'a\' "b", input: ["x", "y"] >  # done\r\n';
  expect(textToMessage('GraphDef', text).node).toMatchObject([{ name: 'ab', input: ['x', 'y'] }]);
});

test('a zero inside a oneof is printed', () => {
  for (const text of ['i: 0\n', 'f: -0.0\n', 'b: false\n', 's: ""\n', 'list {\n}\n']) {
    expect(binaryToText('AttrValue', textToBinary('AttrValue', text))).toBe(text);
  }
});

test('NaN payloads in tensor_content survive a trip through text', () => {
  const text = 'dtype: DT_FLOAT\ntensor_content: "\\001\\000\\200\\177\\377\\377\\377\\377"\n';
  const binary = textToBinary('TensorProto', text);
  expect([...binary.slice(-8)]).toEqual([1, 0, 128, 127, 255, 255, 255, 255]);
  expect(binaryToText('TensorProto', binary)).toBe(text);
});

test.each([
  ['node {\n  nmae: "a"\n}', /line 2, column 3: unknown field "nmae"/],
  ['\ufeffnode {\r\n  name: 12\r\n}', /line 2, column 9: expected a string/],
  ['node { attr { value { type: DT_REAL } } }', /line 1, column 29: .*"DT_REAL"/],
  ['versions { producer: 4294967296 }', /line 1, column 22: .*4294967296/],
  ['node {\n  name: "a\n}', /line 2, .*in string/],
  ['node {\n', /line 2, column 1: unexpected end of input/],
  [`node { experimental_type { ${'args { '.repeat(10_000)}`, /recursion limit/],
])('bad text %# is refused with its position', (text, message) => {
  const parse = () => textToBinary('GraphDef', text);
  expect(parse).toThrow(message);
  expect(parse).toThrow(expect.objectContaining({ name: 'OpError', code: 'INVALID_ARGUMENT' }));
});

test('a truncated binary message is refused', () => {
  const binary = fixture('graphs/embedding_classifier.pb').subarray(0, 100);
  expect(() => binaryToText('GraphDef', binary)).toThrow(/Cannot parse binary GraphDef/);
});
