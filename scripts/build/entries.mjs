// The package's entry points: each is a name in dist/ and a source file relative to js/.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../lib/paths.mjs';

const present = (entries) => entries.filter(({ source }) => existsSync(join(root, 'js', source)));

/** Modules that users import, in Node and in browsers. */
export const modules = present([
  { name: 'index', source: 'index.ts' },
  { name: 'lite', source: 'lite.ts' },
  { name: 'webgpu', source: 'webgpu/index.ts' },
]);

/** Programs that Node runs. */
export const programs = present([{ name: 'cli', source: 'cli/index.ts' }]);
