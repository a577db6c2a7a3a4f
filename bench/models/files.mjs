// Reads what prepare.mjs has put in build/bench-models, in Node or in a page.
import { inBrowser } from '../lib/setting.mjs';

export const urlOf = (path) => new URL(`../../build/bench-models/${path}`, import.meta.url);

export async function exists(path) {
  if (inBrowser) return (await fetch(urlOf(path))).ok;
  return (await import('node:fs')).existsSync(urlOf(path));
}

/** The bytes have their buffer to themselves. */
export async function readBytes(path) {
  if (inBrowser) return new Uint8Array(await (await fetch(urlOf(path))).arrayBuffer());
  return new Uint8Array((await import('node:fs')).readFileSync(urlOf(path)));
}

export const readJson = async (path) => JSON.parse(new TextDecoder().decode(await readBytes(path)));

/** A Keras model's layers.json, in which each array is a { values, shape }. */
export async function readLayers(model) {
  const { buffer } = await readBytes(`${model}/weights.bin`);
  const text = new TextDecoder().decode(await readBytes(`${model}/layers.json`));
  return JSON.parse(text, (_, item) => {
    if (item?.start === undefined) return item;
    const bytes = item.shape.reduce((a, b) => a * b, 4);
    const values = new Float32Array(buffer.slice(item.start, item.start + bytes));
    return { values, shape: item.shape };
  });
}
