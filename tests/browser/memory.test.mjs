// A page's loop needs no `tidy`.
import { expect, onTestFinished, test } from 'vitest';

import { canMeasureResident, residentPeak } from '../api/support/resident-peak.mjs';
import { chromiumPath, launchChromium } from './support/chromium.mjs';
import { ISOLATED, projectRoot, serve } from './support/server.mjs';

// As text, since Vitest rewrites the imports in a function.
const PROGRAM = `(async () => {
  const tl = await import('tensorloom');
  const { runFrameLoops } = await import('/tests/api/support/frame-loops.mjs');
  await tl.init({ threads: 2 });
  return runFrameLoops(tl, 256);
})()`;

test.runIf(chromiumPath && canMeasureResident)('4 GB of forgotten frames fit in 1 GB', async () => {
  const [browser, server] = await Promise.all([launchChromium([]), serve(projectRoot, ISOLATED)]);
  onTestFinished(server.close);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(server.url);
  expect(await page.evaluate(PROGRAM)).toBe(0);

  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const renderers = processInfo.filter(({ type }) => type === 'renderer');
  const peak = Math.max(...renderers.map(({ id }) => residentPeak(id)));
  expect(peak).toBeGreaterThan(2 ** 27);
  expect(peak).toBeLessThan(1e9);
});
