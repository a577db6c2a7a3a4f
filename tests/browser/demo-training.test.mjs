// The demo's sparse training.
import { readFileSync } from 'node:fs';

import { unzipSync } from 'fflate';
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';

const ANIMALS = 'zebra cat dog fox owl hen cow pig bee ant elk yak ram emu eel bat'.split(' ');
const COLOURS = 'violet red tan blue pink grey teal gold jade ruby lime plum rust sage'.split(' ');
// Long runs of words of one kind, so that a word's neighbours are its own kind.
const TEXT = Array.from({ length: 4000 }, (_, at) => {
  const kind = Math.floor(at / 200) % 2 ? ANIMALS : COLOURS;
  return kind[Math.floor(Math.abs(Math.sin(at)) * 1e6) % kind.length];
}).join(' ');

const region = (page, name) => page.getByRole('region', { name, exact: true });
const button = (page, name) => page.getByRole('button', { name });
const noteOf = (page, name) => region(page, name).locator('header span').textContent();

async function trainOn(page, text) {
  await page.getByRole('radio', { name: 'Your text' }).check();
  await page.getByLabel('Text to learn from').fill(text);
  await button(page, 'Train on this text').click();
}

describe.skipIf(!chromiumPath)('sparse training', () => {
  const open = useDemo();

  test('trains on the sample, touching few rows, and pauses', async () => {
    const page = await open('#training');
    const step = () => page.getByRole('progressbar').evaluate(({ value }) => value);
    await soon(step).toBeGreaterThan(200);
    await button(page, 'Pause').click();
    // The worker answers in order, so the last stretch has arrived once this has.
    await page.getByLabel('Word', { exact: true }).fill('ship');
    await region(page, 'ship').getByRole('button').nth(7).waitFor();
    const paused = await step();

    const [touched, rows] = (await noteOf(page, 'Rows that a step touches'))
      .replace(',', '')
      .split(' of ')
      .map(Number);
    expect(touched).toBeGreaterThan(50);
    expect(touched).toBeLessThan(rows / 20);
    const rates = await region(page, 'Steps per second').locator('strong').allTextContents();
    expect(rates).toEqual([expect.stringMatching(/^[1-9]/), expect.stringMatching(/^[1-9]/)]);
    await page.waitForTimeout(300);
    expect(await step()).toBe(paused);
    await button(page, 'Resume').click();
    await soon(step).toBeGreaterThan(paused);
  });

  test('learns from pasted text, and gives the vectors as a SavedModel', async () => {
    const page = await open('#training');
    await trainOn(page, TEXT);
    await page.getByText('4,000 words, 30 different').waitFor();
    await button(page, 'Train again').waitFor();
    const curve = (await region(page, 'Loss').locator('polyline').getAttribute('points')).split(
      ' ',
    );
    const [firstDepth, lastDepth] = [curve[0], curve.at(-1)].map((point) =>
      Number(point.split(',')[1]),
    );
    expect(lastDepth).toBeGreaterThan(firstDepth);

    await page.getByLabel('Word', { exact: true }).fill('Cat');
    const nearest = region(page, 'cat').getByRole('button');
    await nearest.first().waitFor();
    const words = await nearest.locator('span:first-child').allTextContents();
    expect(words).toHaveLength(8);
    expect(ANIMALS).toEqual(expect.arrayContaining(words));

    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download').click(),
    ]);
    const buffer = readFileSync(await download.path());
    using model = await tl.loadModel(new Map(Object.entries(unzipSync(buffer))));
    const [cat, near] = model.run({ words: ['cat', words[0]] }).vectors.array();
    const cosine = cat.reduce((sum, value, at) => sum + value * near[at], 0);
    expect(cosine.toFixed(2)).toBe(await nearest.locator('small').first().textContent());

    await page.getByRole('link', { name: 'Model explorer' }).click();
    await page
      .locator('input[type=file]')
      .first()
      .setInputFiles({ name: 'words.zip', mimeType: 'application/zip', buffer });
    await page.getByLabel('Value of words').waitFor();
  });

  test('says when a text is too short, or lacks a word', async () => {
    const page = await open('#training');
    await trainOn(page, 'too short');
    expect(await page.getByRole('alert').textContent()).toContain(
      'at least 24 different words, but has 2',
    );
    await page.getByLabel('Word', { exact: true }).fill('<img src=x>');
    expect(await region(page, '<img src=x>').textContent()).toContain('Too rare');
    expect(await page.locator('main img').count()).toBe(0);
  });
});
