// However a loop is cut among threads, every bit of the result is the same.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import { expect, test } from 'vitest';

const PROGRAM = fileURLToPath(new URL('../support/large-ops.mjs', import.meta.url));

function hashesWith(threads: number): Record<string, string[]> {
  const env = { ...process.env, TENSORLOOM_BUILD: '', TENSORLOOM_THREADS: String(threads) };
  return JSON.parse(execFileSync(process.execPath, [PROGRAM], { env, encoding: 'utf8' }));
}

test('large ops give the same bits on one thread and on three', () => {
  const alone = hashesWith(1);
  expect(Object.keys(alone).length).toBeGreaterThan(30);
  expect(hashesWith(3)).toEqual(alone);
});
