// The demo's static files on a plain host, under a path and without isolation, seen from a phone.
import { basename, dirname } from 'node:path';

import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { useDemo } from './support/demo.mjs';
import { serve } from './support/server.mjs';

async function serveUnderPath(folder) {
  const server = await serve(dirname(folder));
  return { ...server, url: `${server.url}${basename(folder)}/index.html` };
}

describe.skipIf(!chromiumPath)('the built demo', () => {
  const open = useDemo(serveUnderPath);

  test.each([
    ['#explorer', 'Time by node'],
    ['#slices', 'y.op'],
    ['#training', 'whale'],
  ])('shows %s within the width of a phone', async (view, name) => {
    const page = await open(view, { viewport: { width: 360, height: 740 } });
    await page.getByRole('region', { name, exact: true }).waitFor();
    expect(await page.evaluate('crossOriginIsolated')).toBe(false);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  });
});
