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

// Of an x that counts up from 0 in the shape (3, 4): what is typed, and y's shape and values.
const SLICES = [
  ['None:2, np.newaxis, 1', '2×1', [1, 5]],
  ['1:None:2, None:None:-2', '1×2', [7, 5]],
  ['numpy.newaxis, Ellipsis, 0, tf.newaxis,', '1×3×1', [0, 4, 8]],
  ['>>> y = images[−1, …, None]  # the last row', '4×1', [8, 9, 10, 11]],
  ['[:2, - 1]', '2', [3, 7]],
  ['np.s_[(-2):, 1:1_000:+2]', '2×2', [5, 7, 9, 11]],
  ['x[(slice(2), slice(None, 1, -1))]', '2×2', [3, 2, 7, 6]],
  ['(2, 1)', 'scalar', [9]],
  ['x[()]', '3×4', [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]],
  ['１：，０', '2', [4, 8]],
];
const GATHERS = [
  ['(2, 0)', '−1', '3×2', [2, 0, 6, 4, 10, 8]],
  ['(1,)', 'axis=0', '1×4', [4, 5, 6, 7]],
  ['(2)', '0', '4', [8, 9, 10, 11]],
  ['3, 1,', '1', '3×2', [3, 1, 7, 5, 11, 9]],
  ['np.array([(0,), (3,),], dtype=np.int32)', '1', '3×2×1', [0, 3, 4, 7, 8, 11]],
  ['[[2] [1]]', '1', '3×2×1', [2, 1, 6, 5, 10, 9]],
  ['tf.range(3, 0, -2)', '1', '3×2', [3, 1, 7, 5, 11, 9]],
  ['()', '1', '3×0', []],
];

const shapeOf = (page, name) => region(page, name).locator('.tag').textContent();
const problem = (page) => page.getByRole('alert').textContent();

async function runShownCode(page) {
  const code = await page.getByRole('group', { name: 'JavaScript' }).textContent();
  return page.evaluate(`(${RUN_CODE})(${JSON.stringify(code)})`);
}

async function expectAnswer(page, typed, shape, values) {
  const shown = async () => ({
    typed,
    problems: await page.getByRole('alert').allTextContents(),
    isBusy: await page.locator('.slices').getAttribute('aria-busy'),
    shape: await shapeOf(page, 'y'),
    values: await lit(page, 'y'),
  });
  await soon(shown).toEqual({ typed, problems: [], isBusy: 'false', shape, values });
  expect(await runShownCode(page), typed).toEqual(values);
}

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
        expect(await runShownCode(page)).toEqual(values);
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

  test.each(['Graph', 'Eager'])('takes Python’s spellings in %s mode', async (mode) => {
    const page = await open('#slices');
    await choose(page, mode);
    await field(page, 'Shape of x').fill('(3, 4)');
    for (const [slice, shape, values] of SLICES) {
      await field(page, 'Slice').fill(slice);
      await expectAnswer(page, slice, shape, values);
    }
    await choose(page, 'Gather');
    for (const [indices, axis, shape, values] of GATHERS) {
      await field(page, 'Indices').fill(indices);
      await field(page, 'Axis').fill(axis);
      await expectAnswer(page, indices, shape, values);
    }
  });

  test('takes a shape as Python prints it', async () => {
    const page = await open('#slices');
    await field(page, 'Slice').fill('None');
    for (const [typed, shape, values] of [
      ['(3,)', '1×3', [0, 1, 2]],
      ['()', '1', [0]],
      ['shape=(2, 1)', '1×2×1', [0, 1]],
      ['TensorShape([1, 3])', '1×1×3', [0, 1, 2]],
      ['2 × 2', '1×2×2', [0, 1, 2, 3]],
    ]) {
      await field(page, 'Shape of x').fill(typed);
      await expectAnswer(page, typed, shape, values);
    }
  });

  test('refuses what would pick other cells in NumPy, and says why', async () => {
    const page = await open('#slices');
    const expectProblem = async (name, typed, message) => {
      await field(page, name).fill(typed);
      await soon(() => problem(page)).toContain(message);
    };
    await expectProblem('Slice', '[0, 2]', 'a list such as “[0, 2]”. Choose Gather');
    await expectProblem('Slice', 'x[:, (0, 2)]', 'a list such as “(0, 2)”');
    await expectProblem('Slice', 'x[:] = 3', 'must be a whole number, but is “x[:] = 3”');
    await expectProblem('Slice', 'x[0][1:]', 'slices twice');
    await expectProblem('Slice', 'x.T[1]', '“x.T” may not be the tensor itself');
    await expectProblem('Slice', 'x[1:', 'lacks a “]”');
    await expectProblem('Slice', ':n-1', 'must be a whole number, but is “n-1”');
    await choose(page, 'Gather');
    await expectProblem('Indices', '[3-1]', 'must be a whole number, but is “3-1”');
    await expectProblem('Indices', 'range(1000000000)', 'Only a range of up to 1024');
    await expectProblem('Shape of x', '(None, 4)', 'Write a size in place of None');
    await expectProblem('Shape of x', '(2, 3), (4, 5)', 'Write whole numbers');
  });

  test('keeps the focus on each control that is used from the keyboard', async () => {
    const page = await open('#slices');
    const focused = page.locator(':focus');
    await page.getByRole('button', { name: '..., -1' }).press('Enter');
    await soon(() => shapeOf(page, 'y')).toBe('3×4');
    expect(await focused.textContent()).toBe('..., -1');

    await page.getByRole('radio', { name: 'Slice' }).press('ArrowRight');
    await soon(() => shapeOf(page, 'y')).toBe('3×3×6');
    expect(await page.getByRole('radio', { name: 'Gather' }).and(focused).count()).toBe(1);

    // Until its last key, this is an error.
    await field(page, 'Indices').selectText();
    await page.keyboard.type('(1, 0');
    await soon(() => problem(page)).toContain('“(1, 0” lacks');
    await page.keyboard.type(')');
    await soon(() => shapeOf(page, 'y')).toBe('3×2×6');
    expect(await focused.inputValue()).toBe('(1, 0)');
  });

  test('shows what is wrong with the input, as text', async () => {
    const page = await open('#slices');
    await field(page, 'Slice').fill('<img src=x>');
    await soon(() => problem(page)).toContain('whole number, but is “<img src=x>”');
    expect(await page.locator('main img').count()).toBe(0);
    await field(page, 'Shape of x').fill('1000, 1000');
    await soon(() => page.getByRole('alert').textContent()).toContain('can be drawn');
    await page.getByRole('button', { name: '..., -1' }).click();
    await soon(() => lit(page, 'y')).toHaveLength(12);
    expect(await page.getByRole('alert').count()).toBe(0);
  });
});
