// Takes the README's picture of the demo.
import { launchChromium } from '../../tests/browser/support/chromium.mjs';
import { serveDemo } from './serve-demo.mjs';

export async function takeScreenshot(folder, path) {
  const browser = await launchChromium();
  const server = await serveDemo(folder);
  try {
    const page = await browser.newPage({
      viewport: { width: 1260, height: 860 },
      reducedMotion: 'reduce',
    });
    await page.goto(server.url);
    await page.getByRole('region', { name: 'Time by node' }).waitFor();
    await page.screenshot({ path });
  } finally {
    server.close();
    await browser.close();
  }
}
