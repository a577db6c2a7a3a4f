import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';

beforeAll(() => tl.init());

const { strings } = tl;
const rows = ({ values, rowSplits }: tl.strings.RaggedRows) => [values.array(), rowSplits.array()];

describe('tl.strings', () => {
  test('measures and cuts in bytes or characters', () => {
    expect(strings.length(['été', '']).array()).toEqual([5, 0]);
    expect(strings.length('été', { unit: 'UTF8_CHAR' }).array()).toBe(3);
    expect(strings.substr(['été', 'abc'], -2, 2, { unit: 'UTF8_CHAR' }).array()).toEqual([
      'té',
      'bc',
    ]);
    expect(strings.strip(' a b\n').array()).toBe('a b');
  });

  test('changes case beyond ASCII only when asked', () => {
    expect(strings.lower('ÉA').array()).toBe('Éa');
    expect(strings.upper('ßé', { encoding: 'utf-8' }).array()).toBe('SSÉ');
  });

  test('joins', () => {
    const grid = [
      ['a', 'b'],
      ['c', 'd'],
    ];
    expect(strings.join([['a', 'b'], '!'], { separator: ' ' }).array()).toEqual(['a !', 'b !']);
    expect(strings.reduceJoin(grid, { separator: '-' }).array()).toBe('a-b-c-d');
    expect(strings.reduceJoin(grid, { axis: 0, keepDims: true }).array()).toEqual([['ac', 'bd']]);
    using graph = new tl.Graph();
    const all = graph.asDefault(() => strings.reduceJoin(tl.placeholder('string', { name: 'x' })));
    using session = new tl.Session(graph);
    expect(session.run(all, { 'x:0': grid }).array()).toBe('abcd');
  });

  test('splits into rows', () => {
    expect(rows(strings.split([' a  b', '', 'c', '']))).toEqual([
      ['a', 'b', 'c'],
      [0n, 2n, 2n, 3n, 3n],
    ]);
    expect(rows(strings.split(['a,,b,c'], { sep: ',', maxsplit: 2 }))[0]).toEqual(['a', '', 'b,c']);
    expect(rows(strings.split([]))).toEqual([[], [0n]]);
  });

  test('matches and replaces', () => {
    expect(strings.regexFullMatch(['a1', 'a1b'], '\\pL\\d').array()).toEqual([true, false]);
    const once = strings.regexReplace('ab ab', '(a)(b)', '\\2\\1', { replaceGlobal: false });
    expect(once.array()).toBe('ba ab');
    expect(() => strings.regexFullMatch('a', '(')).toThrow(invalid('Invalid pattern "("'));
  });

  test('takes linear time on a pattern that makes backtracking engines hang', () => {
    expect(strings.regexFullMatch('a'.repeat(100_000), '(a+)+b').array()).toBe(false);
  });

  test('hashes as TensorFlow documents', () => {
    expect(strings.toHashBucketFast(['Hello', 'TensorFlow', '2.x'], 3).array()).toEqual([
      0n,
      2n,
      2n,
    ]);
  });

  test('converts numbers', () => {
    expect(strings.toNumber(['1.5', '-2']).array()).toEqual([1.5, -2]);
    expect(strings.toNumber('9007199254740993', { outType: 'int64' }).array()).toBe(2n ** 53n + 1n);
    expect(() => strings.toNumber('one')).toThrow(invalid('one'));
    expect(strings.asString([1.25], { precision: 1, width: 5, fill: '0' }).array()).toEqual([
      '001.2',
    ]);
  });

  test('decodes and encodes code points', () => {
    const points = strings.unicodeDecode(['a😀', ''], 'UTF-8');
    expect(rows(points)).toEqual([
      [97, 0x1f600],
      [0n, 2n, 2n],
    ]);
    expect(strings.unicodeEncode(points, 'UTF-8').array()).toEqual(['a😀', '']);
    const noncharacter = { values: [0x1ffff], rowSplits: [0, 1] };
    expect(strings.unicodeEncode(noncharacter, 'UTF-8', { replacementChar: 63 }).array()).toEqual([
      '?',
    ]);
  });

  test('leaves no tensors behind', () => {
    const before = tl.memory().numTensors;
    tl.dispose([strings.split(['a b']), strings.reduceJoin(['a'])]);
    expect(tl.memory().numTensors).toBe(before);
  });
});

describe('tl.io', () => {
  test('parses the Examples that it encodes', () => {
    const records = [
      tl.io.encodeExample({
        city: '東京',
        fare: Float32Array.of(1.5, 2),
        stops: [3n, -(2n ** 60n)],
      }),
      tl.io.encodeExample({ city: Uint8Array.of(65), stops: [] }),
    ];
    const { city, fare, stops } = tl.io.parseExample(records, {
      city: { dtype: 'string' },
      fare: { dtype: 'float32', shape: [2], defaultValue: [0, 9] },
      stops: { dtype: 'int64', shape: [null] },
    });
    expect(city.array()).toEqual(['東京', 'A']);
    expect([...fare.data()]).toEqual([1.5, 2, 0, 9]);
    expect([...stops.data()]).toEqual([3n, -(2n ** 60n), 0n, 0n]);
  });

  test('names the feature that is wrong', () => {
    expect(() => tl.io.encodeExample({ mixed: [1, 'a'] })).toThrow(invalid("'mixed'"));
    expect(() => tl.io.encodeExample({ huge: 2n ** 63n })).toThrow(invalid("'huge'"));
    const records = [tl.io.encodeExample({ age: 3 })];
    expect(() => tl.io.parseExample(records, { age: { dtype: 'int64' } })).toThrow(
      invalid('"age" must be int64, but is float32'),
    );
    expect(() => tl.io.parseExample(records, { name: { dtype: 'string' } })).toThrow(
      invalid('"name" is required'),
    );
  });
});
