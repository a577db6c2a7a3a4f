// Runs the built command line, with a scratch folder for its files.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { afterAll, expect } from 'vitest';

const inProject = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export const fixturePath = (path: string) => inProject(`tests/fixtures/${path}`);

export const scratch = mkdtempSync(join(tmpdir(), 'tensorloom-cli-'));
afterAll(() => rmSync(scratch, { recursive: true }));

export function scratchFile(name: string, content: string | Uint8Array): string {
  writeFileSync(join(scratch, name), content);
  return name;
}

export function cli(args: string[], input = '') {
  const options = { cwd: scratch, input, encoding: 'utf8', timeout: 100_000 } as const;
  return spawnSync(process.execPath, [inProject('dist/cli.cjs'), ...args], options);
}

export function cliJson(args: string[], input?: string) {
  const { status, stdout, stderr } = cli([...args, '--json'], input);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}
