// The check that keeps js/ in layers, and free of circles.
import { expect, test } from 'vitest';

import { jsLayerViolations } from '../../scripts/check/js-layers.mjs';

const check = (files) =>
  jsLayerViolations(new Map(Object.entries(files).map(([name, text]) => [`js/${name}`, text])));

test('accepts its own layer, earlier layers and packages', () => {
  const text = ['./b.js', '../base/c.js', '#platform', 'fflate']
    .map((specifier) => `import { a } from '${specifier}';`)
    .join('\n');
  const files = {
    'run/a.ts': `${text}\n// import '../cli/d.js';`,
    'files/a.ts': `import '#platform';`,
    'index.ts': `export * from './model/a.js';`,
  };
  expect(check(files)).toEqual([]);
});

test.each([
  `import { b } from '../ops/b.js';`,
  `import type { B } from '../ops/b.js';`,
  `import '../base/../ops/b.js';`,
  `export * as b from '../ops/b.js';`,
  `const load = () => import('../ops/b.js');`,
  `type B = import('../ops/b.js').B;`,
])('refuses %s', (line) => {
  expect(check({ 'run/a.ts': `\n${line}` })).toEqual([
    'js/run/a.ts:2: cannot import js/ops/b.ts: run/ comes before ops/',
  ]);
});

test('refuses the entry point and the platform from below', () => {
  expect(check({ 'model/a.ts': `import '../index.js';` })).toHaveLength(1);
  expect(check({ 'base/a.ts': `import '#platform';` })[0]).toContain('before platform/');
});

test.each(['loose.ts', 'misc/a.ts'])('refuses %s, which is in no layer', (name) => {
  expect(check({ [name]: '' })[0]).toContain('not in one of the layers');
});

test('refuses a circle, unless types close it', () => {
  const circle = (last) => ({
    'ops/a.ts': `import { b } from './b.js';`,
    'ops/b.ts': `export { c } from './c.js';`,
    'ops/c.ts': last,
    'ops/outside.ts': `import { a } from './a.js';`,
  });
  expect(check(circle(`import { a, type A } from './a.js';`))).toEqual([
    'in a circle of imports: js/ops/a.ts, js/ops/b.ts, js/ops/c.ts',
  ]);
  expect(check(circle(`import { type A } from './a.js';`))).toEqual([]);
});

test("accepts the tensor's circle, but nothing more in it", () => {
  const files = {
    'values/tensor.ts': `import './dispatch.js'; import './graph.js';`,
    'values/dispatch.ts': `import './tensor.js';`,
  };
  expect(check(files)).toEqual([]);
  expect(check({ ...files, 'values/graph.ts': `import './tensor.js';` })).toEqual([
    'in a circle of imports: js/values/graph.ts',
  ]);
});
