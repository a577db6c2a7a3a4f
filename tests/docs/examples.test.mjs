// Runs the TSDoc examples that show a result. One that uses a name it does not declare is a
// fragment, and is checked only up to there.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { expect, test } from 'vitest';

import { listFiles } from '../../scripts/lib/files.mjs';
import { root } from '../../scripts/lib/paths.mjs';
import { instrument, programAround } from './support/program.mjs';

function examplesIn(path) {
  const source = readFileSync(join(root, path), 'utf8');
  return [...source.matchAll(/\* @example\n([^]*?)^ *(\* @|\*\/)/gm)].map((match) => {
    const line = source.slice(0, match.index).split('\n').length + 1;
    return instrument(path, { code: match[1].replace(/^ *\*/gm, ''), line });
  });
}

test('the examples give what they show', () => {
  const blocks = listFiles('js', /\.ts$/)
    .flatMap(examplesIn)
    .filter(
      (code) => code.includes('expectShown(') && !/Model\(|Checkpoint\(|runtimeInfo/.test(code),
    )
    .map(
      (code) => `try {${code}} catch (e) { if (!(e instanceof ReferenceError)) reportError(e); }`,
    );
  expect(blocks.length).toBeGreaterThan(20);
  const input = programAround(`await tl.init();${blocks.join('\n')}`);
  const options = { cwd: root, input, encoding: 'utf8', timeout: 100_000 };
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--input-type=module'], options);
  expect(stdout).toBe('');
  expect(status, stderr).toBe(0);
});
