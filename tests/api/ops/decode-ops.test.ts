// The ops that decode pictures, against TensorFlow's answers.

import { createHash } from 'node:crypto';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';
import { picture, PICTURES } from '../support/pictures.mjs';

beforeAll(() => tl.init());

const fileTensor = (file: Uint8Array) =>
  tl.Tensor.fromBytes([file], { dtype: 'string', shape: [] });

function answer(file: Uint8Array, op: string, args: object): string | null {
  try {
    using result = tl.rawOps[op as string]({ contents: fileTensor(file), ...args }) as tl.Tensor;
    const hash = createHash('sha256').update(result.data() as Uint8Array);
    return `${result.dtype} [${result.shape!.join(', ')}] ${hash.digest('hex').slice(0, 8)}`;
  } catch (error) {
    expect(error).toEqual(invalid());
    return null;
  }
}

test.each(Object.keys(PICTURES))('%s gives what it does in TensorFlow', (name) => {
  const calls: [string, object, string | null][] = PICTURES[name].calls;
  const found = calls.map(([op, args]) => [op, args, answer(picture(name), op, args)]);
  expect(found.map((call) => JSON.stringify(call))).toEqual(
    calls.map((call) => JSON.stringify(call)),
  );
});

test('a graph knows the channels that are asked for', () => {
  using graph = new tl.Graph();
  graph.asDefault(() => {
    const contents = tl.placeholder('string');
    expect(tl.rawOps.DecodeJpeg({ contents, channels: 3 }).shape).toEqual([null, null, 3]);
    expect(tl.rawOps.DecodePng({ contents }).shape).toEqual([null, null, null]);
    expect(tl.rawOps.DecodeImage({ contents }).shape).toBe(null);
    expect(tl.rawOps.ExtractJpegShape({ contents }).shape).toEqual([3]);
    expect(() => tl.rawOps.DecodeJpeg({ contents: ['a'] })).toThrow(invalid('contents'));
  });
});

test('a model decodes inside a loop, and goes on after a bad file', async () => {
  using model = await tl.loadModel(fixtureBytes('images/sum-colours.pb'));
  const run = (...files: Uint8Array[]) =>
    model.run({ files: tl.Tensor.fromBytes(files, { dtype: 'string' }) })['Identity:0'].array();
  expect(() => run(picture('cut-420.jpg'))).toThrow(invalid(/JPEG file is cut off.*DecodeJpeg/s));
  expect(() => run(Buffer.from('GIF89a'))).toThrow(refusal('UNIMPLEMENTED', 'GIF'));

  const files = [picture('progressive.jpg'), picture('rgba16.png')];
  const pixels = await Promise.all(files.map((file) => tl.image.decode(file, { channels: 3 })));
  const sums = pixels.map((each) => tl.reduceSum(tl.cast(each, 'int32'), { axis: [0, 1] }).array());
  expect(run(...files)).toEqual(sums);
});
