import * as tl from 'tensorloom';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from './exercise.mjs';

test('the package works', { timeout: 60_000 }, async () => {
  expect(await exercise(tl, webgpu)).toEqual({
    words: ['é', 'a'],
    squares: [4, 9],
    keras: [[7]],
    threads: 2,
    isShared: true,
  });
});
