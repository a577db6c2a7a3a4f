// The installed package's types, with its declaration files checked too.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';

import { expect, test } from 'vitest';

import { root } from '../../scripts/lib/paths.mjs';
import { consumer, runTool } from './support/consumer.mjs';

for (const copy of ['typed.mts', 'typed.cts']) {
  copyFileSync(join(consumer, 'typed.ts'), join(consumer, copy));
}

const NODE_TYPES = ['--typeRoots', join(root, 'node_modules/@types'), '--types', 'node'];
const GPU_TYPES = join(root, 'node_modules/@webgpu/types/dist/index.d.ts');
const BUNDLER = ['typed.ts', '--module', 'esnext', '--moduleResolution', 'bundler'];

test.each([
  [
    'node16, without the DOM',
    ['typed.mts', 'typed.cts', '--module', 'node16', '--lib', 'es2022', ...NODE_TYPES],
  ],
  ['bundler, without the types of Node or WebGPU', BUNDLER],
  ["bundler, beside WebGPU's types", [...BUNDLER, GPU_TYPES]],
  ['node10', ['typed.ts', '--module', 'commonjs']],
])('%s', async (_, args) => {
  const strictly = ['--noEmit', '--strict', '--target', 'es2022', '--skipDefaultLibCheck'];
  expect(await runTool('tsc', ...strictly, ...args)).toBe('');
});
