// Opens pages in Chromium, which must have been started with `useChromium`.
import { afterAll, beforeAll, onTestFinished } from 'vitest';

import { launchChromium } from '../../browser/support/chromium.mjs';
import { serve } from '../../browser/support/server.mjs';

let browser;

export function useChromium() {
  beforeAll(async () => void (browser = await launchChromium([])));
  afterAll(() => browser.close());
}

export async function newPage() {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  return page;
}

export async function served(folder, headers) {
  const server = await serve(folder, headers);
  onTestFinished(server.close);
  return server.url;
}

/** What the page reports, and what the browser complained of meanwhile. */
export async function visit(url) {
  const page = await newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  const text = await page.locator('output:not(:empty)').textContent({ timeout: 90_000 });
  return { result: JSON.parse(text), errors };
}
