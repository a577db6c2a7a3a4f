// The demo's slice playground.
import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const field = (page, name) => page.getByRole('textbox', { name, exact: true });
const choose = (page, name) => page.getByRole('radio', { name }).check();
const lit = async (page, name) =>
  (await region(page, name).locator('.lit').allTextContents()).map(Number);

// Runs the code that the page shows, and returns what it logs.
const RUN_CODE = `async (code) => {
  const source = code
    .replace("'tensorloom'", JSON.stringify(new URL('index.browser.js', location).href))
    .replace("'tensorloom/webgpu'", JSON.stringify(new URL('webgpu.browser.js', location).href))
    .replace('console.log', 'export default ');
  const url = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  return [...(await import(url)).default];
}`;

describe.skipIf(!chromiumPath)('the slice playground', () => {
  const open = useDemo();

  test('lights the cells of a slice, and shows its masks', async () => {
    const page = await open('#slices');
    await field(page, 'Shape of x').fill('3, 4');
    await field(page, 'Slice').fill('-1, newaxis, ::-2');
    await soon(() => lit(page, 'y')).toEqual([11, 9]);
    expect(await lit(page, 'x')).toEqual([9, 11]);
    const row = (name) => page.getByRole('row', { name }).getByRole('cell').allTextContents();
    expect(await row('beginMask')).toEqual(['0', '0', '1', '4']);
    expect(await row('newAxisMask')).toEqual(['0', '1', '0', '2']);
    expect(await row('shrinkAxisMask')).toEqual(['1', '0', '0', '1']);
  });

  test('shows .op in graph mode, and its error in eager mode', async () => {
    const page = await open('#slices');
    expect(await region(page, 'y.op').textContent()).toContain('op: "StridedSlice"');
    await page.getByRole('radio', { name: 'Graph' }).press('ArrowRight');
    await soon(() => region(page, 'y.op').textContent()).toContain(
      'AttributeError: Tensor.op is meaningless when eager execution is enabled.',
    );
  });

  test.each([
    ['CPU', 'Graph'],
    ['CPU', 'Eager'],
    ['WebGPU', 'Graph'],
    ['WebGPU', 'Eager'],
  ])(
    'slices and gathers on %s in %s mode, as the code that it shows does',
    async (device, mode) => {
      const page = await open('#slices');
      const expectResult = async (values) => {
        await soon(() => lit(page, 'y')).toEqual(values);
        expect(await page.getByRole('status').textContent()).toContain(device);
        const code = await page.getByRole('group', { name: 'JavaScript' }).textContent();
        expect(await page.evaluate(`(${RUN_CODE})(${JSON.stringify(code)})`)).toEqual(values);
      };
      await choose(page, device);
      await choose(page, mode);
      await field(page, 'Shape of x').fill('2, 4');
      await field(page, 'Slice').fill('::-1, 1::2');
      await expectResult([5, 7, 1, 3]);

      await choose(page, 'Gather');
      await expectResult([3, 0, 3, 7, 4, 7]);
      await field(page, 'Indices').fill('[4]');
      await soon(() => page.getByRole('alert').textContent()).toContain('is not in [0, 4)');
      await field(page, 'Indices').fill('2');
      await expectResult([2, 6]);
    },
  );

  test('shows what is wrong with the input, as text', async () => {
    const page = await open('#slices');
    await field(page, 'Slice').fill('<img src=x>');
    await soon(() => page.getByRole('alert').textContent()).toMatch(
      /<img src=x>.* is not an integer/,
    );
    expect(await page.locator('main img').count()).toBe(0);
    await field(page, 'Shape of x').fill('1000, 1000');
    await soon(() => page.getByRole('alert').textContent()).toContain('can be drawn');
    await page.getByRole('button', { name: '..., -1' }).click();
    await soon(() => lit(page, 'y')).toHaveLength(12);
    expect(await page.getByRole('alert').count()).toBe(0);
  });
});
