// docs/lite-ops.md is written from the two registries, by `npm run docs:ops`.

import { execFileSync } from 'node:child_process';

import { expect, test } from 'vitest';

/** A process loads only one of the entry points' runtimes. */
function opsOf(entry: string): string[] {
  const program = `const tl = require('${entry}'); tl.init().then(() => console.log(tl.listOps().join()));`;
  const names = execFileSync(process.execPath, ['-e', program], { encoding: 'utf8' });
  return names
    .trim()
    .split(',')
    .filter((name) => !name.startsWith('_') || name.startsWith('_Fused'));
}

const listed = (names: string[]) => names.map((name) => `\`${name}\``).join(', ');

test('the list of the ops of tensorloom/lite is current', async () => {
  const lite = opsOf('tensorloom/lite');
  const others = opsOf('tensorloom').filter((name) => !lite.includes(name));
  await expect(`# The ops of the lite entry point

<!-- Written by \`npm run docs:ops\`. -->

Which of [the ops](ops.md) are in [\`tensorloom/lite\`](lite.md).

## In lite

${listed(lite)}

## Only in \`tensorloom\`

${listed(others)}
`).toMatchFileSnapshot('../../docs/lite-ops.md');
});
