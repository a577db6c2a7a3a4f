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

const readJson = async (path) => JSON.parse(new TextDecoder().decode(await readBytes(path)));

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

/** What TF.js loads from a model.json with one file of weights. */
async function readArtifacts(path, weightsPath) {
  const { weightsManifest, ...json } = await readJson(path);
  const weightSpecs = weightsManifest.flatMap((group) => group.weights);
  return { ...json, weightSpecs, weightData: (await readBytes(weightsPath)).buffer };
}

/** The same for a graph model, whose one file of weights lies beside it. */
export async function readGraphModel(path) {
  const [{ paths }] = (await readJson(path)).weightsManifest;
  return readArtifacts(path, path.replace(/[^/]+$/, paths[0]));
}

export const readLayersModel = (folder) =>
  readArtifacts(`${folder}/model.json`, `${folder}/weights.bin`);

/**
 * The face mesh: its `path`, the `artifacts` that TF.js loads, a recorded `input`, the names of its
 * `outputs`, and their recorded `results`. Each array is a { values, shape }.
 */
export async function readFacemesh() {
  const arrayOf = ({ data, shape }) => {
    const { buffer } = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
    return { values: new Float32Array(buffer), shape };
  };
  const path = 'tfjs_facemesh/facemesh.json';
  const { feeds, expected } = await readJson('tfjs_facemesh/case.json');
  const artifacts = await readArtifacts(path, 'tfjs_facemesh/facemesh.bin');
  const outputs = ['Identity_2:0', 'Identity_1:0', 'Identity:0'];
  const results = outputs.map((name) => arrayOf(expected[name]));
  return { path, artifacts, input: arrayOf(feeds['input_1:0']), outputs, results };
}
