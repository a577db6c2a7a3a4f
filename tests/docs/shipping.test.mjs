// Makes the site of docs/shipping.md from that page's own blocks, and visits it.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { expect, onTestFinished, test } from 'vitest';

import { root } from '../../scripts/lib/paths.mjs';
import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { samplesOf } from './support/program.mjs';

function makeSite() {
  const samples = samplesOf(fs.readFileSync(join(root, 'docs/shipping.md'), 'utf8'));
  const first = (language) => samples.find((sample) => sample.language === language).code;
  const folder = fs.mkdtempSync(join(tmpdir(), 'tensorloom-docs-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const site = join(folder, 'site');
  for (const name of ['ground.keras', 'photo.jpg'])
    fs.cpSync(join(root, 'examples/photo', name), join(site, name));
  fs.writeFileSync(join(site, 'index.html'), first('html'));
  fs.writeFileSync(join(folder, 'app.js'), first('js'));
  fs.mkdirSync(join(folder, 'node_modules'));
  fs.symlinkSync(root, join(folder, 'node_modules/tensorloom'));
  const npx = 'npx() { tool=$1; shift; "$0/$tool" "$@"; }';
  const args = ['-ec', `${npx}\n${first('sh')}`, join(root, 'node_modules/.bin')];
  execFileSync('sh', args, { cwd: folder, stdio: 'pipe' });
  return site;
}

test.skipIf(!chromiumPath)('the site of docs/shipping.md names the photo', async () => {
  const server = await serve(makeSite());
  onTestFinished(() => server.close());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(`${server.url}index.html`);
  const shown = async () => errors[0] ?? (await page.innerText('body')).trim();
  await expect.poll(shown, { timeout: 60_000 }).toBe('gravel');
});
