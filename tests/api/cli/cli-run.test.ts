// `tensorloom run`, with the arrays that scripts/tensorflow/make_npy_fixtures.py had NumPy write.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { cli, cliJson, fixturePath, scratch, scratchFile } from '../support/cli.js';
import { fixtureBytes, fixtureText } from '../support/fixtures.js';

const CLASSIFIER = fixturePath('graphs/embedding_classifier.pb');
const NUMERIC = 'int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64';
const GRID = [
  [0, 1, 2],
  [3, 4, 5],
];
const COMPLEX = GRID.map((row) => row.map((re) => ({ re, im: -0.5 })));
const WORDS = [
  ['a', 'é😀', ''],
  ['four', 'b c', 'd'],
];

const npy = (name: string) => fixturePath(`npy/${name}.npy`);

/** Writes a model of placeholders with these names and dtypes, and returns how to fetch them. */
function echo(dtypes: Record<string, string>): string[] {
  using graph = new tl.Graph();
  for (const [name, dtype] of Object.entries(dtypes)) {
    graph.asDefault(() => tl.placeholder(dtype as tl.DType, { name }));
  }
  const outputs = Object.keys(dtypes).flatMap((name) => ['-o', name]);
  return ['run', scratchFile('echo.pb', graph.toGraphDef()), ...outputs];
}

const fromFiles = (dtypes: Record<string, string>) => [
  ...echo(dtypes),
  ...Object.keys(dtypes).flatMap((name) => ['-i', `${name}=${npy(name)}`]),
];

function failureOf(args: string[]): string {
  const { status, stdout, stderr } = cli(args);
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  return stderr;
}

beforeAll(() => tl.init());

describe('inputs', () => {
  const { outputs } = JSON.parse(fixtureText('graphs/embedding_classifier.json'));
  const closeTo = (rows: number[][]) => rows.map((row) => row.map((x) => expect.closeTo(x, 5)));

  test.each([
    ['as the only one', ['-i', '[2, 0, 5]']],
    ['by name', ['-i', 'ids=[2, 0, 5]']],
    ['in a file', ['-i', `ids:0=${scratchFile('ids.json', '[2, 0, 5]')}`]],
    ['in a file of all', ['--inputs', scratchFile('all.json', '{"ids": [2, 0, 5]}')]],
    ['on standard input', ['--inputs', '-']],
    ['over those of a file', ['--inputs', scratchFile('o.json', '{"ids": [1]}'), '-i', '[2,0,5]']],
  ])("given %s lead to TensorFlow's result", (_, args) => {
    expect(cliJson(['run', CLASSIFIER, ...args], '{"ids:0": [2, 0, 5]}')).toEqual({
      'probabilities:0': closeTo(outputs['probabilities:0']),
    });
  });

  test('any tensor can be fetched, and is printed as TensorFlow does', () => {
    const { stdout } = cli(['run', CLASSIFIER, '-i', '[2]', '-o', 'logits']);
    expect(stdout).toMatch(/^logits\n.*-3\.23993.*shape=\(1, 3\), dtype=float32/);
  });

  test.each([
    [[], "needs a value for 'ids:0'"],
    [['-i', 'idz=[1]'], "no input or tensor named 'idz'; its inputs are 'ids:0'"],
    [['-i', '[1.5]'], 'cannot convert 1.5 to int32'],
    [['-i', '[1,'], 'Give JSON'],
    [['-i', '[6]'], 'indices[0] = 6 is not in [0, 6)'],
    [['-i', 'absent.npy'], "no such file or directory, open 'absent.npy'"],
    [['-i', '[1]', '-s', 'train'], 'no signature "train"'],
    [['--inputs', scratchFile('list.json', '[1]')], 'list.json: Expected an object'],
  ])('%j is refused in one line', (args, message) => {
    const stderr = failureOf(['run', CLASSIFIER, ...args]);
    expect(stderr).toContain(message);
    expect(stderr).toMatch(/^tensorloom: .*\n$/);
  });
});

describe('JSON', () => {
  test('what it has no number or text for goes in and comes out', () => {
    const values = {
      float32: [0.1, 'NaN', '-Infinity', 1e-30, 16777216],
      int64: ['-9223372036854775808', '9007199254740993', 7],
      complex64: { re: 0.1, im: 'Infinity' },
      string: ['é', { b64: '/wA=' }],
      bool: [true, false],
    };
    const dtypes = Object.fromEntries(Object.keys(values).map((dtype) => [dtype, dtype]));
    expect(cliJson([...echo(dtypes), '--inputs', '-'], JSON.stringify(values))).toEqual(values);
  });

  test('a file that is not UTF-8 is refused', () => {
    const file = scratchFile('latin.json', Buffer.from('"café"', 'latin1'));
    expect(failureOf([...echo({ x: 'string' }), '-i', `x=${file}`])).toMatch(/latin.json.*utf-8/);
  });

  test('an integer keeps every digit, however it is written', () => {
    const json = `{
      "signed": [1234567890123456789, -9223372036854775808, 9007199254740993.0, 1.234567890123456789e18],
      "unsigned": 18446744073709551615,
      "real": [1e18, 0.5],
      "complex": {"re": 1e18, "im": 1},
      "text": "1234567890123456789"
    }`;
    const args = echo({
      signed: 'int64',
      unsigned: 'uint64',
      real: 'float32',
      complex: 'complex64',
      text: 'string',
    });
    expect(cliJson([...args, '--inputs', '-'], json)).toEqual({
      signed: [
        '1234567890123456789',
        '-9223372036854775808',
        '9007199254740993',
        '1234567890123456789',
      ],
      unsigned: '18446744073709551615',
      real: [1e18, 0.5],
      complex: { re: 1e18, im: 1 },
      text: '1234567890123456789',
    });
  });

  test.each([
    ['9007199254740993.5', 'not an integer of 64 bits'],
    ['9223372036854775808', 'cannot convert 9223372036854775808 to int64'],
  ])('%s is no int64', (text, message) => {
    expect(failureOf([...echo({ x: 'int64' }), '-i', `x=${text}`])).toContain(message);
  });
});

describe('.npy', () => {
  const CANONICAL = {
    ...Object.fromEntries(
      `${NUMERIC} bool complex64 complex128 string`.split(' ').map((dtype) => [dtype, dtype]),
    ),
    scalar: 'float32',
    empty: 'float32',
    extremes: 'int64',
  };

  test("NumPy's files are read", () => {
    const others = {
      unicode: 'string',
      'unicode-big-endian': 'string',
      'float32-big-endian': 'float32',
      'complex128-big-endian': 'complex128',
      'int32-version-2': 'int32',
      fortran: 'int32',
    };
    expect(cliJson(fromFiles({ ...CANONICAL, ...others }))).toEqual({
      ...Object.fromEntries(NUMERIC.split(' ').map((dtype) => [dtype, GRID])),
      bool: GRID.map((row) => row.map((x) => x % 2 === 1)),
      complex64: COMPLEX,
      complex128: COMPLEX,
      string: WORDS,
      scalar: 0.1,
      empty: [],
      extremes: ['-9223372036854775808', '9007199254740993', 7],
      unicode: WORDS,
      'unicode-big-endian': WORDS,
      'float32-big-endian': GRID,
      'complex128-big-endian': COMPLEX,
      'int32-version-2': GRID,
      fortran: GRID.map((row) => row.map((x) => [2 * x, 2 * x + 1])),
    });
  });

  test("what is written equals NumPy's files byte for byte", () => {
    const saved = cliJson([...fromFiles(CANONICAL), '--out-dir', 'out']);
    expect(saved.empty).toEqual({ dtype: 'float32', shape: [0, 3], file: 'out/empty.npy' });
    for (const name of Object.keys(CANONICAL)) {
      const written = readFileSync(join(scratch, saved[name].file));
      expect(written, name).toEqual(fixtureBytes(`npy/${name}.npy`));
    }
  });

  test('values take the dtype of the input, and bfloat16 is written as float32', () => {
    const dtypes = { float64: 'bfloat16', int64: 'float32', float32: 'complex64' };
    expect(cliJson(fromFiles(dtypes)).float32[1][0]).toEqual({ re: 3, im: 0 });
    const saved = cliJson([...fromFiles(dtypes), '--out-dir', 'wide']);
    for (const { file } of [saved.float64, saved.int64]) {
      expect(readFileSync(join(scratch, file))).toEqual(fixtureBytes('npy/float32.npy'));
    }
  });

  test('outputs with paths for names stay in the folder and apart', () => {
    const args = echo({ 'a/../../b': 'bool', A_______b: 'bool' });
    cliJson([...args, '-i', 'a/../../b=true', '-i', 'A_______b=false', '--out-dir', 'names']);
    expect(readdirSync(join(scratch, 'names')).sort()).toEqual([
      'A_______b_1.npy',
      'a_______b.npy',
    ]);
  });

  const good = fixtureBytes('npy/int32.npy');
  const edited = (from: string, to: string) =>
    Buffer.from(good.toString('latin1').replace(from, to), 'latin1');

  test.each([
    ['it starts wrongly', Buffer.from('1,2,3')],
    ['its header is cut short', good.subarray(0, 9)],
    ['its header cannot be read', edited('(2, 3)', '(2,-3)')],
    ['needs 24 bytes, but there are 23', good.subarray(0, -1)],
    ['needs 79999999992 bytes', edited('(2, 3), }         ', '(2, 9999999999), }')],
    ['An array of Python objects', fixtureBytes('npy/objects.npy')],
    ['An array of records', fixtureBytes('npy/records.npy')],
    ['cannot convert -9223372036854775808 to int32', fixtureBytes('npy/extremes.npy')],
  ])('a file is refused with "%s"', (message, bytes) => {
    const stderr = failureOf(['run', CLASSIFIER, '-i', scratchFile('bad.npy', bytes)]);
    expect(stderr).toMatch(/^tensorloom: bad\.npy: /);
    expect(stderr).toContain(message);
  });
});
