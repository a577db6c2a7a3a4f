// Turns what the visitor gave for an input into its tensor.

import * as tl from 'tensorloom';

import { elementsFromJson } from '../../../js/base/json-elements.js';
import { formatCount, parseShape } from '../../shared/format.js';
import { textOfFile } from '../values/print.js';
import { sizeOf } from '../values/value.js';
import { exampleRecipe } from './examples.js';
import type { Feed, Port } from './feed.js';
import { pictureRecipe } from './pictures.js';
import { rawRecipe, wavRecipe } from './raw-files.js';
import { literal, readCode, Recipe } from './recipe.js';
import { parseValues } from './typed-values.js';

const MAX_FILLED_ELEMENTS = 2 ** 26;
const MAX_FILE_BYTES = 2 ** 29;
// Whole numbers are often ids, so they stay small.
const RANDOM_INTEGERS = 10;

const tensorRecipe = (elements: tl.PlainValue, dtype: tl.DType, code = literal(elements)) =>
  new Recipe(`tl.tensor(${code}, ${literal({ dtype })})`, tl.tensor(elements, { dtype }));

/** An object may have the values under the input's name, or as a request to TensorFlow Serving does. */
function unwrap(json: unknown, key: string): unknown {
  const isObject = (value: unknown) => value?.constructor === Object;
  if (Array.isArray(json)) return isObject(json[0]) ? json.map((row) => unwrap(row, key)) : json;
  if (!isObject(json)) return json;
  const object = json as Record<string, unknown>;
  if ('re' in object || 'b64' in object) return json;
  const names = [key, key.replace(/:0$/, ''), 'inputs', 'instances'];
  const name = names.find((each) => Object.hasOwn(object, each));
  if (name !== undefined) return unwrap(object[name], key);
  throw new Error(`This JSON is an object, and has no “${key}”. Give an array of values.`);
}

function valuesRecipe(text: string, { key, dtype }: Port, file?: File): Recipe {
  const { json, isJson, notes = [] } = parseValues(text, dtype !== 'string');
  const isPlainFile = file && isJson && !text.includes('"') && !dtype.includes('int64');
  const code = isPlainFile ? `JSON.parse(new TextDecoder().decode(${readCode(file)}))` : undefined;
  const recipe = tensorRecipe(elementsFromJson(unwrap(json, key), dtype), dtype, code);
  recipe.notes.push(...notes);
  return recipe;
}

/** Each line is a string, unless the input takes only one. */
function textRecipe(text: string, { shape }: Port): Recipe {
  const lines = text.replace(/\n$/, '').split(/\r?\n/);
  return tensorRecipe(shape?.every((side) => side === 1) ? text : lines, 'string');
}

function filledRecipe(fill: 'random' | 'ones' | 'zeros', text: string, port: Port): Recipe {
  const { key, dtype } = port;
  const shape = parseShape(text);
  if (sizeOf(shape) > MAX_FILLED_ELEMENTS)
    throw new Error(`That is more than ${formatCount(MAX_FILLED_ELEMENTS)} values.`);
  if (fill !== 'random') {
    const code = `tl.${fill}(${literal(shape)}, ${literal({ dtype })})`;
    return new Recipe(code, tl[fill](shape, { dtype }));
  }
  // Each input has numbers of its own, which the code gives again.
  const seed = [0, [...key].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) % 1000, 0)];
  const recipe = new Recipe(
    `tl.random.statelessUniform(${literal(shape)}, ${literal(seed)})`,
    tl.random.statelessUniform(shape, seed),
  );
  if (dtype.includes('int')) recipe.apply('mul', tl.mul, RANDOM_INTEGERS);
  if (dtype === 'bool') recipe.apply('round', tl.round);
  return dtype === 'float32' ? recipe : recipe.apply('cast', tl.cast, dtype);
}

async function fileRecipe({ file, reading, picture }: Feed, port: Port): Promise<Recipe> {
  const { dtype } = port;
  if (!file) throw new Error('Choose a file, or drop one here.');
  if (file.size > MAX_FILE_BYTES) throw new Error(`“${file.name}” is larger than 512 MiB.`);
  if (reading === 'picture') return pictureRecipe(file, picture, port);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (reading === 'bytes') return rawRecipe(file, bytes, dtype);
  if (reading === 'wav') return wavRecipe(file, bytes, port);
  if (reading === 'npy') {
    const code = `tl.io.decodeNpy(${readCode(file)}, ${literal({ dtype })})`;
    return new Recipe(code, tl.io.decodeNpy(bytes, { dtype }));
  }
  const text = textOfFile(bytes);
  if (text === undefined) throw new Error(`“${file.name}” is not text in UTF-8.`);
  if (reading === 'text') return textRecipe(text.replace(/\r?\n$/, ''), port);
  const hasRecords = port.features && /^[[\s]*\{\s*"(?!b64")/.test(text);
  return hasRecords ? exampleRecipe(text, port) : valuesRecipe(text, port, file);
}

function recipeOf(feed: Feed, port: Port): Recipe | Promise<Recipe> {
  switch (feed.fill) {
    case 'values':
      return valuesRecipe(feed.values, port);
    case 'text':
      return textRecipe(feed.text, port);
    case 'example':
      return exampleRecipe(feed.example, port);
    case 'drawing':
      return pictureRecipe(feed.strokes, { ...feed.picture, method: 'area' }, port);
    case 'file':
      return fileRecipe(feed, port);
    default:
      return filledRecipe(feed.fill, feed.shape, port);
  }
}

/** Keeps each input's latest tensor, as a picture or a large file is slow to read. */
export class Inputs {
  readonly #prepared = new Map<string, { feed: Feed; recipe: Recipe }>();
  readonly #ports: ReadonlyMap<string, Port>;

  constructor(ports: readonly Port[]) {
    this.#ports = new Map(ports.map((port) => [port.key, port]));
  }

  /** The recipe lasts until that input is prepared from another feed. */
  async prepare(key: string, feed: Feed): Promise<Recipe> {
    const port = this.#ports.get(key)!;
    const known = this.#prepared.get(key);
    if (known?.feed.revision === feed.revision && known.feed.file?.name === feed.file?.name)
      return known.recipe;
    const recipe = (await recipeOf(feed, port)).fitTo(port);
    known?.recipe.tensor.dispose();
    this.#prepared.set(key, { feed, recipe });
    return recipe;
  }

  /** By the inputs' keys. One that cannot be made is left out, and its error is among `failures`. */
  async prepareAll(feeds: readonly Feed[]) {
    const recipes = new Map<string, Recipe>();
    const failures: Error[] = [];
    for (const [index, key] of [...this.#ports.keys()].entries()) {
      try {
        recipes.set(key, await this.prepare(key, feeds[index]));
      } catch (cause) {
        failures.push(new Error(`The input “${key}”: ${(cause as Error).message}`, { cause }));
      }
    }
    const tensors = new Map(Array.from(recipes, ([key, { tensor }]) => [key, tensor]));
    return { recipes, tensors, failures };
  }

  dispose(): void {
    for (const { recipe } of this.#prepared.values()) recipe.tensor.dispose();
  }
}
