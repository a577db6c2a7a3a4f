// Takes the README's picture of the demo.
import { launchChromium } from '../../tests/browser/support/chromium.mjs';
import { serveDemo } from './serve-demo.mjs';

export async function takeScreenshot(folder, path) {
  const browser = await launchChromium();
  const server = await serveDemo(folder);
  try {
    const page = await browser.newPage({
      viewport: { width: 1260, height: 760 },
      reducedMotion: 'reduce',
    });
    await page.goto(server.url);
    await page.getByRole('region', { name: 'Time by node' }).waitFor();
    await page.getByRole('button', { name: /^image_block_1 / }).click();
    await page.getByRole('button', { name: /^conv_3x3 / }).waitFor();
    await page.mouse.move(0, 0);
    await page.screenshot({ path });
  } finally {
    server.close();
    await browser.close();
  }
}
