// docs/lite-ops.md is written from the two registries, by `npm run docs:ops`.

import { execFileSync } from 'node:child_process';

import { expect, test } from 'vitest';

import { EXTRA_OPS } from '../../js/generated/lite-extra-ops.js';

/** A process loads only one of the entry points' runtimes. */
function opsOf(entry: string, start = 'tl.init()'): string[] {
  const program = `const tl = require('${entry}'); ${start}.then(() => console.log(tl.listOps().join()));`;
  const names = execFileSync(process.execPath, ['-e', program], { encoding: 'utf8' });
  return names
    .trim()
    .split(',')
    .filter((name) => !name.startsWith('_') || name.startsWith('_Fused'));
}

const listed = (names: string[]) => names.map((name) => `\`${name}\``).join(', ');

test('the list of the ops of tensorloom/lite is current', async () => {
  const first = opsOf('tensorloom/lite');
  const lite = opsOf('tensorloom/lite', `tl.loadModel('tests/fixtures/models/keras_tagger')`);
  expect(lite.filter((name) => !first.includes(name))).toEqual([...EXTRA_OPS].sort());
  await expect(`# The ops of the lite entry point

<!-- Written by \`npm run docs:ops\`. -->

Which of [the ops](ops.md) are in [\`tensorloom/lite\`](lite.md).

## From the start

${listed(first)}

## Fetched with the first model that has one

${listed(lite.filter((name) => !first.includes(name)))}

## Only in \`tensorloom\`

${listed(opsOf('tensorloom').filter((name) => !lite.includes(name)))}
`).toMatchFileSnapshot('../../docs/lite-ops.md');
});
