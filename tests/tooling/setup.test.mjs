// Toolchain set-up: interrupted installs, bad downloads and missing prerequisites.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { installOnce, isInstalled } from '../../scripts/setup/install-once.mjs';
import { downloadVerified } from '../../scripts/setup/sources.mjs';

let cache;
beforeEach(() => {
  cache = mkdtempSync(join(tmpdir(), 'tensorloom-test-'));
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterEach(() => rmSync(cache, { recursive: true }));

test('an install that was killed is started again from nothing, and only once', async () => {
  const folder = join(cache, 'tool');
  const killed = `
    import { mkdirSync } from 'node:fs';
    import { installOnce } from './scripts/setup/install-once.mjs';
    await installOnce(process.argv[1], () => {
      mkdirSync(process.argv[1] + '/half', { recursive: true });
      process.kill(process.pid, 'SIGKILL');
    });`;
  spawnSync(process.execPath, ['--input-type=module', '-e', killed, folder]);
  expect(readdirSync(folder)).toEqual(['half']);
  expect(isInstalled(folder)).toBe(false);

  const install = vi.fn(() => {
    mkdirSync(folder);
    writeFileSync(join(folder, 'whole'), '');
  });
  await installOnce(folder, install);
  await installOnce(folder, install);
  expect(install).toHaveBeenCalledOnce();
  expect(readdirSync(folder)).toEqual(['whole']);
  expect(readdirSync(cache)).toEqual(['tool']);
});

test('a download counts only if it has the pinned hash', async () => {
  const sha256 = createHash('sha256').update('right').digest('hex');
  const origin = (text) => ({ label: text, sha256, download: async () => Buffer.from(text) });
  const broken = { label: 'broken', sha256, download: () => Promise.reject(new Error('offline')) };

  const archive = await downloadVerified('library', [broken, origin('wrong'), origin('right')]);
  expect(archive.toString()).toBe('right');
  await expect(downloadVerified('library', [broken, origin('wrong')])).rejects.toThrow(
    new RegExp(`broken: offline\n  wrong: its SHA-256 is \\w+, not ${sha256}`),
  );
});

test('with no installer and no tools, one message says how to get them', () => {
  const env = { PATH: cache, TENSORLOOM_CACHE: cache };
  const { status, stderr } = spawnSync(process.execPath, ['scripts/start.mjs'], { env });
  expect(status).toBe(1);
  expect(stderr.toString()).toMatch(/^tensorloom: cannot find emcmake, .*\n.*Install micromamba/);
  expect(stderr.toString()).not.toContain('    at ');
});
