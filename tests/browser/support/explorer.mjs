// Works the demo's model explorer as a visitor does, and makes models for it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { expect } from 'vitest';

import { soon } from './demo.mjs';
import { projectRoot } from './server.mjs';

export const fixture = (path) => join(projectRoot, 'tests/fixtures', path);

const TYPES = { float32: 'DT_FLOAT', int32: 'DT_INT32', int64: 'DT_INT64', uint8: 'DT_UINT8' };
const typeOf = (dtype) => `{ type: ${TYPES[dtype] ?? `DT_${dtype.toUpperCase()}`} }`;

export function placeholder(name, dtype = 'float32', shape = undefined) {
  const dims = shape?.map((size) => `dim { size: ${size ?? -1} }`).join(' ');
  const declared = shape ? `attr { key: "shape" value { shape { ${dims} } } }` : '';
  return `node { name: "${name}" op: "Placeholder" attr { key: "dtype" value ${typeOf(dtype)} } ${declared} }`;
}

export function node(name, op, inputs, dtype = 'float32', more = '') {
  const listed = [inputs].flat().map((input) => `input: "${input}"`);
  const type = dtype ? `attr { key: "T" value ${typeOf(dtype)} }` : '';
  return `node { name: "${name}" op: "${op}" ${listed.join(' ')} ${type} ${more} }`;
}

/** A graph whose output `y:0` is its input `x:0`. */
export const echo = (dtype, shape) =>
  placeholder('x', dtype, shape) + node('y', 'Identity', 'x', dtype);

export const fileOf = (name, contents) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(contents),
});

/** TensorFlow's inputs and outputs for a model of tests/fixtures/models, with flat `values`. */
export function recordedCall(model, index = 0) {
  const ARRAYS = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array };
  const decode = (key, tensor) => {
    if (!tensor?.dtype) return tensor;
    const bytesOf = (text) => new Uint8Array(Buffer.from(text, 'base64'));
    const { dtype, data } = tensor;
    if (dtype === 'string')
      return { ...tensor, values: data.map((each) => Buffer.from(each, 'base64')) };
    const bytes = bytesOf(data);
    return { ...tensor, bytes, values: [...new (ARRAYS[dtype] ?? Uint8Array)(bytes.buffer)] };
  };
  return JSON.parse(readFileSync(fixture(`models/${model}/calls.json`)), decode)[index];
}

export const near = (values, digits = 4) => values.map((each) => expect.closeTo(each, digits));

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const field = (page, key) => page.getByRole('group', { name: `Input ${key}`, exact: true });
export const boxes = (page) => page.locator('.box:not(.outside) strong').allTextContents();
export const trail = (page) =>
  page.getByRole('navigation', { name: 'Scopes' }).getByRole('button').allTextContents();
export const textOf = (page, name) => page.getByRole('group', { name, exact: true }).textContent();
export const messageAt = (page, key) => field(page, key).getByRole('status').textContent();
export const statusOfRun = (page) =>
  region(page, 'Outputs').getByRole('status').first().textContent();

/** The value of that name, as its elements are printed. */
export async function valueOf(page, name) {
  const view = region(page, `Value of ${name}`);
  await view.waitFor();
  const elements = view.getByRole('radio', { name: 'Values' });
  if (await elements.count()) await elements.check();
  return JSON.parse(await textOf(page, name));
}

export const numbersIn = async (page, name) => [await valueOf(page, name)].flat(Infinity);

export async function stringsIn(page, name) {
  const list = page.getByRole('list', { name, exact: true });
  await list.waitFor();
  return list.locator('bdi').allTextContents();
}

/** Pairs of a class and its score. */
export async function rankingOf(page, name) {
  const list = page.getByRole('list', { name: `Ranking of ${name}` });
  await list.waitFor();
  return list
    .getByRole('listitem')
    .evaluateAll((items) =>
      items.map(({ children }) => [children[0].textContent, children[1].textContent]),
    );
}

/** The red, green and blue of a canvas, row by row. */
export const coloursOf = (page, name) =>
  page.getByRole('img', { name, exact: true }).evaluate((canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return [...data].filter((_, at) => at % 4 < 3);
  });

export async function drop(target, name, contents) {
  const dataTransfer = await target.page().evaluateHandle(
    ([name, base64]) => {
      const transfer = new DataTransfer();
      transfer.items.add(
        new File([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))], name),
      );
      return transfer;
    },
    [name, Buffer.from(contents).toString('base64')],
  );
  await target.dispatchEvent('drop', { dataTransfer });
}

/** `files` are Playwright's, or the path of a folder. */
export async function choose(page, files) {
  const isFolder = typeof files === 'string';
  const input = isFolder
    ? 'input[webkitdirectory]'
    : '.intro input[type=file]:not([webkitdirectory])';
  await page.locator(input).setInputFiles(files);
}

export async function openModel(page, files) {
  await choose(page, files);
  const name = typeof files === 'string' ? files.split('/').at(-1) : [files].flat()[0].name;
  await soon(() => trail(page)).toEqual([name]);
}

export const openGraph = (page, text, name = 'graph.pbtxt') =>
  openModel(page, fileOf(name, `${text} versions { producer: 1994 }`));

export async function pickSample(page, label) {
  await page.getByLabel('Sample').selectOption({ label });
  await soon(() => trail(page)).toEqual([label]);
}

export async function type(page, key, text, fill = 'Values') {
  await page.getByLabel(`Fill of ${key}`, { exact: true }).selectOption({ label: fill });
  await page.getByRole('textbox', { name: `${fill} of ${key}`, exact: true }).fill(text);
}

/** Waits for the outputs of the inputs as they now are. */
export const settled = (page) => soon(() => statusOfRun(page)).toMatch(/s on /);

export async function run(page) {
  await button(page, 'Run').click();
  await settled(page);
}

export async function give(page, key, name, contents) {
  await field(page, key).locator('input[type=file]').setInputFiles(fileOf(name, contents));
}

export async function find(page, query) {
  await page.getByRole('combobox', { name: 'Find a node' }).fill(query);
  await page.keyboard.press('Enter');
}

export async function downloaded(page, label) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, label).click()]);
  return readFileSync(await file.path());
}

/** A picture file of RGBA bytes, as the browser encodes it. */
export async function pictureFile(page, width, bytes, type = 'image/png') {
  const encoded = await page.evaluate(
    async ([width, bytes, type]) => {
      const image = new ImageData(Uint8ClampedArray.from(bytes), width);
      const canvas = new OffscreenCanvas(width, image.height);
      canvas.getContext('2d').putImageData(image, 0, 0);
      return [
        ...new Uint8Array(await (await canvas.convertToBlob({ type, quality: 1 })).arrayBuffer()),
      ];
    },
    [width, bytes, type],
  );
  return Buffer.from(encoded);
}

/** Mono, in 16 bits. */
export function wavFile(samples, rate) {
  const header = Buffer.alloc(44);
  header.write('RIFF....WAVEfmt ');
  header.write('data', 36);
  const bytes = 2 * samples.length;
  const words = {
    4: 36 + bytes,
    16: 16,
    20: 0x10001,
    24: rate,
    28: 2 * rate,
    32: 0x100002,
    40: bytes,
  };
  for (const [at, word] of Object.entries(words)) header.writeUInt32LE(word, Number(at));
  return Buffer.concat([header, Buffer.from(Int16Array.from(samples).buffer)]);
}
