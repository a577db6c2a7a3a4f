// The runner behind .ci/run.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { afterAll, expect, test } from 'vitest';

const logs = mkdtempSync(join(tmpdir(), 'tensorloom-steps-'));
afterAll(() => rmSync(logs, { recursive: true }));

function runSteps(budget, ...steps) {
  const args = ['scripts/run-steps.mjs', '--budget', budget, '--logs', logs, ...steps];
  return spawnSync(process.execPath, args, { encoding: 'utf8' });
}

test('steps after the first run side by side, and the budget is only reported', () => {
  const pipe = join(logs, 'pipe');
  const steps = [`mkfifo ${pipe}`, `cat ${pipe}`, `echo $((6 * 7)) >${pipe}`];
  const { status, stdout } = runSteps('0.001', ...steps);
  expect(status).toBe(0);
  expect(stdout).toContain(`== Passed: cat ${pipe}\n42\n`);
  expect(stdout).toMatch(/\d+ +\d+ {2}in all, OVER the budget/);
});

test('a failure fails the run, stops no other step, and is printed last', () => {
  const steps = ['true', 'echo why >&2; exit 3', 'kill $$', 'echo fine'];
  const { status, stdout, stderr } = runSteps('1200', ...steps);
  expect(status).toBe(1);
  expect(stdout).toMatch(/\nfine\n.*== FAILED: echo why >&2; exit 3\nwhy\n/s);
  expect(stderr).toContain('2 of 4 steps failed');
});

test('nothing runs after a failed first step', () => {
  const { status, stdout } = runSteps('1200', 'false', 'echo second');
  expect(status).toBe(1);
  expect(stdout).not.toContain('second');
});
