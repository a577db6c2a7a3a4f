// Picture files as inputs of `tensorloom run`.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { cli, cliJson, scratchFile } from '../support/cli.js';
import { picture } from '../support/pictures.mjs';

beforeAll(() => tl.init());

/** The arguments that give the file to placeholders with these dtypes and shapes, and fetch them. */
function echo(name: string, inputs: Record<string, [tl.DType, tl.Shape]>): string[] {
  using graph = new tl.Graph();
  for (const [key, [dtype, shape]] of Object.entries(inputs))
    graph.asDefault(() => tl.placeholder(dtype, { name: key, shape }));
  const file = scratchFile(name.toUpperCase(), picture(name));
  const options = Object.keys(inputs).flatMap((key) => ['-i', `${key}=${file}`, '-o', key]);
  return ['run', scratchFile('echo.pb', graph.toGraphDef()), ...options];
}

test("a picture takes its input's layout, size and dtype", async () => {
  const outputs = cliJson(
    echo('turned6.jpg', {
      own: ['uint8', [null, null, 3]],
      batch: ['float32', [null, 5, 6, 3]],
      planes: ['float32', [1, 3, 5, 6]],
      grey: ['int8', [null, 43, 35]],
      file: ['string', [null]],
    }),
  );
  const pixels = await tl.image.decode(picture('turned6.jpg'));
  const grey = await tl.image.decode(picture('turned6.jpg'), { channels: 1 });
  const small = tl.image.resize(pixels, [5, 6]);
  const float32 = (key: string) => tl.tensor(outputs[key]).array();
  expect(outputs.own).toEqual(pixels.array());
  expect(float32('batch')).toEqual([small.array()]);
  expect(float32('planes')).toEqual([tl.transpose(small, { perm: [2, 0, 1] }).array()]);
  expect(outputs.grey).toEqual([tl.sub(tl.cast(grey.slice('..., 0'), 'int32'), 128).array()]);
  expect(outputs.file).toEqual([{ b64: picture('turned6.jpg').toString('base64') }]);
});

test('--pixel-range says what black and white are', () => {
  const { x } = cliJson([...echo('grey1.png', { x: ['float32', null] }), '--pixel-range=-1,1']);
  expect(tl.tensor(x).shape).toEqual([1, 9, 13, 3]);
  expect(new Set(x.flat(3))).toEqual(new Set([-1, 1]));
});

test.each([
  ['cut.png', [null, 4, 4, 3], [], 'CUT.PNG: The PNG file is cut off'],
  ['rgb8.png', [null, 784], [], 'does not take one picture'],
  ['rgb8.png', null, ['--pixel-range', '1'], 'two numbers'],
  ['rgb8.png', null, ['--pixel-range', '0,999'], 'uint8'],
])('%s for the shape %j with %j is refused', (name, shape, more, message) => {
  const { status, stderr } = cli([...echo(name, { x: ['uint8', shape] }), ...more]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
});
