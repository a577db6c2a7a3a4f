// The model that the demo opens on, and the explorer from a keyboard and on a phone.
import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import * as explorer from './support/explorer.mjs';

const { button, find, fixture, near, numbersIn, rankingOf, region, settled, trail } = explorer;

// Strokes through points on a square of 100.
const DIGITS = {
  1: [
    [
      [50, 15],
      [50, 85],
    ],
  ],
  4: [
    [
      [38, 15],
      [24, 58],
      [78, 58],
    ],
    [
      [62, 22],
      [60, 88],
    ],
  ],
  7: [
    [
      [25, 20],
      [75, 20],
      [42, 86],
    ],
  ],
};

const best = async (page) => (await rankingOf(page, 'digit'))[0][0];

async function draw(page, strokes) {
  const { x, y, width } = await page.getByLabel('Drawing pad of picture').boundingBox();
  for (const stroke of strokes) {
    const [first, ...rest] = stroke.map(([u, v]) => [x + (u * width) / 100, y + (v * width) / 100]);
    await page.mouse.move(...first);
    await page.mouse.down();
    for (const point of rest) await page.mouse.move(...point, { steps: 3 });
    await page.mouse.up();
  }
}

const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });

const focused = (page) =>
  page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

describe.skipIf(!chromiumPath)('the first screen', () => {
  const open = useDemo();

  test("reads the visitor's digits, on the CPU and on WebGPU, and says how long it took", async () => {
    const page = await open('');
    expect(await best(page)).toBe('3');
    expect(await isInSight(page.getByRole('listitem').first())).toBe(true);
    expect(await page.evaluate('crossOriginIsolated')).toBe(true);
    for (const [digit, strokes] of Object.entries(DIGITS)) {
      await draw(page, strokes);
      await settled(page);
      expect(await best(page)).toBe(digit);
      if (digit !== '7') await button(page, 'Clear').click();
    }
    expect(await explorer.statusOfRun(page)).toMatch(/^[\d.]+ [µm]s on the CPU$/);
    const onCpu = await numbersIn(page, 'digit');

    await page.getByRole('radio', { name: 'WebGPU' }).check();
    await soon(() => explorer.statusOfRun(page)).toMatch(/^[\d.]+ [µm]?s on WebGPU$/);
    expect(await numbersIn(page, 'digit')).toEqual(near(onCpu));
  });

  test('reads a photo of a digit in pen on grey paper', async () => {
    const page = await open('');
    const inked = (x, y) => Math.abs(Math.hypot((x - 60) / 18, (y - 45) / 28) - 1) < 0.16;
    const pixels = Array.from({ length: 120 * 90 }, (_, at) =>
      inked(at % 120, Math.floor(at / 120)) ? [30, 40, 110, 255] : [205, 200, 190, 255],
    );
    await settled(page);
    const photo = await explorer.pictureFile(page, 120, pixels.flat(), 'image/jpeg');
    await explorer.drop(region(page, 'Graph'), 'IMG_0001.JPG', photo);
    await soon(() => best(page)).toBe('0');
  });

  test('keeps the focus where the keyboard left it', async () => {
    const page = await open('');
    await explorer.openModel(page, fixture('models/linear'));
    const facts = () => page.locator('.graph .facts').textContent();
    const before = await facts();
    await page.getByLabel('Unused nodes').press('Space');
    await soon(facts).not.toBe(before);
    expect(await page.getByLabel('Unused nodes').evaluate((box) => box.matches(':focus'))).toBe(
      true,
    );

    await page.getByLabel('Signature').focus();
    await page.keyboard.press('d');
    await explorer.field(page, 'p').waitFor();
    expect(await focused(page)).toBe('Signature');
    await button(page, 'Run').press('Enter');
    await settled(page);
    expect(await focused(page)).toBe('Run');

    // A placeholder has no inputs, so the list that had the focus goes.
    await find(page, 'Sub');
    await region(page, 'Inputs').getByRole('button').first().press('Enter');
    await region(page, 'Inputs').waitFor({ state: 'detached' });
    expect(await page.locator('.panel:focus-within').count()).toBe(1);

    await explorer.pickSample(page, 'Collatz loops, TensorFlow 2');
    await settled(page);
    await explorer.type(page, 'start:0', '0');
    await page.keyboard.press('Enter');
    await button(page, 'Stop').press('Enter');
    await page.getByRole('alert').waitFor();
    expect(await focused(page)).toBe('Stop');
  });

  test('moves through the graph with the keyboard', async () => {
    const page = await open('');
    await explorer.pickSample(page, 'Image and text encoder, untrained');
    const box = () => page.locator('.box:focus strong').textContent();
    await settled(page);
    await page.getByRole('combobox', { name: 'Find a node' }).focus();
    for (const key of ['Tab', 'ArrowDown']) await page.keyboard.press(key);
    const scope = await box();
    expect(scope).toMatch(/^(text_embedding|image_stem)$/);

    await page.keyboard.press('Enter');
    await soon(async () => (await trail(page)).at(-1)).toBe(scope);
    for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
    expect(await explorer.textOf(page, 'NodeDef')).toContain(`name: "${scope}/${await box()}"`);
    await page.keyboard.press('Escape');
    await soon(box).toBe(scope);
  });

  test("on a phone, brings a picked node's details into view, and leads back", async () => {
    const page = await open('', { viewport: { width: 360, height: 740 }, hasTouch: true });
    await settled(page);
    expect(await isInSight(page.getByLabel('Drawing pad of picture'))).toBe(true);
    expect(await isInSight(page.getByRole('listitem').first())).toBe(true);
    const input = page.locator('.box', { hasText: 'Placeholder' });
    await input.tap();
    const title = page.getByRole('heading', { name: 'picture', exact: true });
    await soon(() => isInSight(title)).toBe(true);
    await page.getByRole('img', { name: 'Picture of picture:0' }).waitFor();
    expect(await isInSight(title)).toBe(true);
    await button(page, 'Show in the graph').tap();
    await soon(() => isInSight(input)).toBe(true);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  });
});
