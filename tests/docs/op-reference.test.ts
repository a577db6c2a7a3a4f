// docs/ops.md is written from the registry, by `npm run docs:ops`.

import { beforeAll, expect, test } from 'vitest';

import { DTYPES, readOpTraits, type OpTraits } from './support/op-traits.js';

const FAMILIES: [name: string, pattern: RegExp][] = [
  ['all', /./],
  ['numbers', /float|int|complex/],
  ['real', /float|int/],
  ['floats', /float/],
  ['integers', /int/],
  ['signed', /^int/],
  ['complex', /complex/],
];

const INTRODUCTION = `# Op reference

<!-- Written by \`npm run docs:ops\`. -->

Every op here runs in loaded models, and is in \`tl.rawOps\` with TensorFlow's argument names.
\`tl.opDef(name)\` gives its signature.

- **Dtypes** are those that the op's signature allows for its data. *Floats* are \`float16\`,
  \`bfloat16\`, \`float32\` and \`float64\`; *signed* are the signed integers; *real* are floats and
  integers; *numbers* adds the complex ones; *all* adds \`bool\` and \`string\`. As in TensorFlow, a few
  ops refuse a dtype that their signature allows.
- **Gradient** is *yes*, or *stops* if nothing flows back through the op. Where it is blank, asking
  for a gradient through the op is an error.
- **WebGPU** lists the dtypes that [run there](webgpu.md), with the default attributes.

| Op | Dtypes | Gradient | WebGPU |
|---|---|---|---|
`;

/** Names whole families where it can. */
function summarize(dtypes: string[]): string {
  const names: string[] = [];
  let rest = dtypes;
  for (const [family, pattern] of FAMILIES) {
    if (!DTYPES.every((dtype) => !pattern.test(dtype) || rest.includes(dtype))) continue;
    names.push(family);
    rest = rest.filter((dtype) => !pattern.test(dtype));
  }
  return [...names, ...rest].join(', ');
}

function row({ name, dtypes, gradient, gpuDTypes }: OpTraits): string {
  const cells = [summarize(dtypes), gradient === 'missing' ? '' : gradient, summarize(gpuDTypes)];
  return `| \`${name}\` | ${cells.join(' | ')} |\n`;
}

let ops: OpTraits[];

beforeAll(async () => {
  ops = await readOpTraits();
});

test('every op has a shape function', () => {
  expect(ops.length).toBeGreaterThan(400);
  expect(ops.filter((op) => !op.hasShapeFunction).map((op) => op.name)).toEqual([]);
});

test('docs/ops.md is current; if it is not, run `npm run docs:ops`', async () => {
  await expect(INTRODUCTION + ops.map(row).join('')).toMatchFileSnapshot('../../docs/ops.md');
});
