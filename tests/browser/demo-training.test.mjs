// The demo's sparse training.
import { unzipSync } from 'fflate';
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import * as explorer from './support/explorer.mjs';

const ANIMALS = 'zebra cat dog fox owl hen cow pig bee ant elk yak ram emu eel bat'.split(' ');
const COLOURS = 'violet red tan blue pink grey teal gold jade ruby lime plum rust sage'.split(' ');
// Long runs of words of one kind, so that a word's neighbours are its own kind.
const TEXT = Array.from({ length: 4000 }, (_, at) => {
  const kind = Math.floor(at / 200) % 2 ? ANIMALS : COLOURS;
  return kind[Math.floor(Math.abs(Math.sin(at)) * 1e6) % kind.length];
}).join(' ');

// A text, how many words it has, and the different ones.
const SENTENCES = [
  ['我们喜欢学习中文，猫喜欢吃鱼。', 8, '我们 喜欢 学习 中文 猫 吃 鱼'],
  ['私は猫が好きです。'.normalize('NFD'), 6, '私 は 猫 が 好き です'],
  ['ฉันชอบกินข้าวและน้ำ ข้าว', 7, 'ฉัน ชอบ กิน ข้าว และ น้ำ'],
  ['हिन्दी एक भाषा है। किताब है।', 6, 'हिन्दी एक भाषा है किताब'],
  ["A whale’s ﬁn, a _WHALE'S_ fin: I saw 2.", 9, "a whale's fin i saw 2"],
  ['Café cafe\u0301 İstanbul', 3, 'café istanbul'],
];

const { button, downloaded, region } = explorer;

const DOWNLOAD = 'Download word_vectors.zip';

const noteOf = (page, name) => region(page, name).locator('header span').textContent();

async function trainOn(page, text) {
  await choose(page, 'Your text');
  await page.getByLabel('Text to learn from').fill(text);
  await button(page, 'Train on this text').click();
}

const choose = (page, name) => page.getByRole('radio', { name }).check();
const wordField = (page) => page.getByRole('textbox', { name: 'Word', exact: true });
const stepOf = (page) => page.getByRole('progressbar').evaluate(({ value }) => value);
const focusedText = (page) => page.locator(':focus').allTextContents();

/** Looks `typed` up, and returns what the column headed `word` holds. */
async function lookUp(page, typed, word = typed) {
  await wordField(page).fill(typed);
  await region(page, word).waitFor();
  return region(page, word).locator('.hint, button > :first-child').allTextContents();
}

const download = (page) => downloaded(page, DOWNLOAD);

async function downloadVocabulary(page) {
  const files = unzipSync(await download(page));
  return Buffer.from(files['word_vectors/assets/vocabulary.txt']).toString().trim().split('\n');
}

describe.skipIf(!chromiumPath)('sparse training', () => {
  const open = useDemo();

  test('trains on the sample, touching few rows, and pauses', async () => {
    const page = await open('#training');
    const step = () => stepOf(page);
    await soon(step).toBeGreaterThan(200);
    await button(page, 'Pause').click();
    // The worker answers in order, so the last stretch has arrived once this has.
    await wordField(page).fill('ship');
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

    await wordField(page).fill('Cat');
    const nearest = region(page, 'cat').getByRole('button');
    await nearest.first().waitFor();
    const words = await nearest.locator('span:first-child').allTextContents();
    expect(words).toHaveLength(8);
    expect(ANIMALS).toEqual(expect.arrayContaining(words));

    const buffer = await download(page);
    using model = await tl.loadModel(new Map(Object.entries(unzipSync(buffer))));
    const [cat, near] = model.run({ words: ['cat', words[0]] }).vectors.array();
    const cosine = cat.reduce((sum, value, at) => sum + value * near[at], 0);
    expect(cosine.toFixed(2)).toBe(await nearest.locator('small').first().textContent());

    await page.getByRole('link', { name: 'Model explorer' }).click();
    await explorer.openModel(page, explorer.fileOf('words.zip', buffer));
    await explorer.type(page, 'words', 'cat', 'Text');
    await explorer.run(page);
    expect(await explorer.numbersIn(page, 'vectors')).toEqual(explorer.near(cat, 5));
  });

  test('finds the words of a text in any script, however they are typed', async () => {
    const page = await open('#training');
    for (const [text, count, spaced] of SENTENCES) {
      const words = spaced.split(' ');
      await trainOn(page, text);
      await page.getByText(`${count} words, ${words.length} different`, { exact: true }).waitFor();
      expect((await downloadVocabulary(page)).sort()).toEqual(words.toSorted());
      const typed = words[1].toUpperCase().normalize('NFD').replace("'", '’');
      expect((await lookUp(page, typed, words[1])).sort()).toEqual(words.toSpliced(1, 1).sort());
      await soon(() => noteOf(page, 'Loss')).toMatch(/^\d+\.\d+$/);
    }
  });

  test('counts all the words, and says why one has no neighbours', async () => {
    const common = Array.from({ length: 200 }, (_, at) => `w${at} `).join('');
    const page = await open('#training');
    await trainOn(page, `${common.repeat(110)} Okapi okapi yak`);
    await page.getByText('22,003 words, 202 different, 200 with a vector').waitFor();
    for (const [typed, reason] of [
      ['okapi', 'Seen only 2 times. A word needs 3 to get a vector.'],
      ['yak', 'Seen only once. A word needs 3 to get a vector.'],
      ['whale', 'Not a word of this text.'],
      ['?!', 'Not a word.'],
      ['<img src=x>', 'Read as 3 words: img, src, x. Try one.'],
    ]) {
      expect(await lookUp(page, typed)).toEqual([reason]);
    }
    expect(await page.locator('main img').count()).toBe(0);
    expect(await lookUp(page, ' “W77,” ', 'w77')).toHaveLength(8);

    await trainOn(page, Array.from({ length: 20_001 }, (_, at) => `v${at}`).join(' '));
    await page.getByText('20,001 words, 20,001 different, 20,000 with a vector').waitFor();
    expect(await lookUp(page, 'v20000')).toEqual([
      'Seen once. Only the 20,000 commonest words get a vector.',
    ]);
  });

  test('keeps the model of each text apart', async () => {
    const page = await open('#training');
    await trainOn(page, 'Echo, echo!');
    expect(await page.getByRole('alert').textContent()).toContain('2 different words, but has 1');
    expect(await button(page, DOWNLOAD).count()).toBe(0);

    await trainOn(page, 'one two three');
    await button(page, 'Train again').waitFor();
    const trained = await download(page);
    await choose(page, 'Moby-Dick');
    expect(await lookUp(page, 'A', 'a')).toHaveLength(8);
    expect(await lookUp(page, 'whale’s', "whale's")).toHaveLength(8);
    expect(await downloadVocabulary(page)).toContain('ahab');

    await choose(page, 'Your text');
    expect(await stepOf(page)).toBe(1500);
    expect(await downloadVocabulary(page)).toEqual(['one', 'two', 'three']);
    const weights = (zip) => unzipSync(zip)['word_vectors/variables/variables.data-00000-of-00001'];
    expect(Buffer.compare(weights(await download(page)), weights(trained))).toBe(0);
  });

  test.each([
    ['moby-dick.txt', 'Cannot load the sample text'],
    ['training-worker.js', 'Cannot load training-worker.js'],
    ['*.wasm', '.wasm'],
  ])('tries again when %s fails to load', async (file, message) => {
    const page = await open('#slices');
    await region(page, 'y').waitFor();
    await page.context().route(`**/${file}`, (route) => route.abort());
    await page.getByRole('link', { name: 'Sparse training' }).click();
    expect(await page.getByRole('alert').textContent()).toContain(message);
    await page.context().unrouteAll();
    await button(page, 'Try again').press('Enter');
    await region(page, 'whale').waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);
    expect(await focusedText(page)).toEqual(['Pause']);
  });

  test('trains on a pasted text while the sample is still on its way', async () => {
    const page = await open('#slices');
    await page.context().route('**/moby-dick.txt', () => {});
    await page.getByRole('link', { name: 'Sparse training' }).click();
    await trainOn(page, 'red green blue');
    expect((await lookUp(page, 'red')).sort()).toEqual(['blue', 'green']);
  });

  test('saves at the second try if the first fails', async () => {
    const page = await open('#training');
    await trainOn(page, 'red green blue');
    await button(page, DOWNLOAD).waitFor();
    // Saving fetches nothing, so the failure has to come from the page.
    await page.context().route('**', (route) => route.abort());
    await page.evaluate(() => {
      const { createObjectURL } = URL;
      URL.createObjectURL = () => {
        URL.createObjectURL = createObjectURL;
        throw new Error('No room for the file.');
      };
    });
    await button(page, DOWNLOAD).click();
    expect(await page.getByRole('alert').textContent()).toBe('No room for the file.');
    expect(await downloadVocabulary(page)).toEqual(['red', 'green', 'blue']);
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('lays the four lists of neighbours out in full lines', async () => {
    const page = await open('#training');
    const columns = region(page, 'Nearest neighbours').getByRole('region');
    await columns.nth(3).waitFor();
    for (const [width, lines] of [
      [1260, 1],
      [1000, 2],
      [700, 1],
      [360, 2],
    ]) {
      await page.setViewportSize({ width, height: 740 });
      const lefts = await columns.evaluateAll((all) => all.map(({ offsetLeft }) => offsetLeft));
      expect(new Set(lefts).size, `${width} px`).toBe(4 / lines);
    }
  });

  test('keeps the focus on each control that is used from the keyboard', async () => {
    const page = await open('#training');
    await trainOn(page, TEXT);
    await button(page, 'Train again').waitFor();
    expect(await focusedText(page)).toEqual(['Train on this text']);

    const columns = region(page, 'Nearest neighbours').getByRole('region');
    const headings = () => columns.getByRole('heading').allTextContents();
    await lookUp(page, 'cat');
    const before = await headings();
    const neighbours = await columns.last().locator('button > :first-child').allTextContents();
    const word = neighbours.find((word) => !before.includes(word));
    await columns.last().getByRole('button').nth(neighbours.indexOf(word)).press('Enter');
    await soon(headings).toEqual([word, ...before.slice(1)]);
    expect(await columns.last().locator(':focus > :first-child').textContent()).toBe(word);

    const again = await button(page, 'Train again').elementHandle();
    const loss = () => region(page, 'Loss').locator('polyline').getAttribute('points');
    const firstLoss = await loss();
    await again.press('Enter');
    await soon(loss).not.toBe(firstLoss);
    expect(await again.evaluate((element) => element.matches(':focus'))).toBe(true);
  });
});
