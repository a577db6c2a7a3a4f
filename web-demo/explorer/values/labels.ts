// The names of classes, from the files that models come with, or from their own outputs.

import { csvParseRows } from 'd3-dsv';

import { textOf, textOfFile } from './print.js';
import { pythonAsJson } from './python-literal.js';
import type { Value } from './value.js';

export interface Labels {
  /** The name of the file or the output. */
  source: string;
  names: readonly string[];
}

export const MAX_LABEL_BYTES = 16 * 2 ** 20;

export const isNamedLikeLabels = (name: string) =>
  /(label|class|synset|categor)[^/]*\.(txt|csv|json)$|\.names$/i.test(name);

/** A narrower test, for where the file might also be an input, as `class_ids.csv` is. */
export const isListOfLabels = (name: string) =>
  /(labels|classes|synset\w*)\.txt$|\.names$/i.test(name);

/** Numbers need not start at 0 or be in order, and may leave gaps. */
function byNumber(pairs: [unknown, string][]): string[] | undefined {
  if (!pairs.every(([number]) => /^\d{1,6}$/.test(String(number)))) return undefined;
  const names: string[] = [];
  for (const [number, name] of pairs) names[Number(number)] = name;
  return Array.from(names, (name = '') => name);
}

// Keras's index of ImageNet gives each class as a pair of an id and a name.
function nameIn(entry: unknown): string {
  const name: unknown = Array.isArray(entry) ? entry.at(-1) : entry;
  if (typeof name === 'string' || typeof name === 'number') return String(name);
  throw new Error('one of its entries is not text');
}

function fromJson(json: unknown): string[] {
  if (Array.isArray(json)) return json.map(nameIn);
  const { labels, wordLabels, classes, id2label } = json as Record<string, unknown>;
  const inner = labels ?? wordLabels ?? classes ?? id2label;
  if (inner) return fromJson(inner);
  const entries = Object.entries(json as object);
  // Keras's `class_indices` has numbers by name, and the names may be numbers too.
  const hasIndices = entries.every(
    ([, index]) => typeof index === 'number' && index < entries.length,
  );
  const names =
    (hasIndices ? undefined : byNumber(entries.map(([number, name]) => [number, nameIn(name)]))) ??
    byNumber(entries.map(([name, number]) => [number, name]));
  if (names) return names;
  throw new Error('it has neither a list of names nor names by number');
}

const NAME_HEADING = /^(label|class|display|category)?_?(name)?s?$/i;
const isWhole = (cell: string | undefined) => /^\d+$/.test(cell ?? '');

/** The names are under their heading, or in the last column of text. Another may number them. */
function fromCsv(text: string): string[] {
  const table = csvParseRows(text)
    .map((row) => row.map((cell) => cell.trim()))
    .filter((row) => row.some(Boolean));
  const [first = [], ...rest] = table;
  if (rest.length === 0) return first;
  const columns = [...first.keys()];
  const texts = columns.filter((at) => rest.some((row) => Number.isNaN(Number(row[at]))));
  const isHeading = (at: number) => !!first[at] && NAME_HEADING.test(first[at]);
  const nameAt = texts.findLast(isHeading) ?? texts.at(-1) ?? first.length - 1;
  const numberAt = columns.find((at) => at !== nameAt && rest.every((row) => isWhole(row[at])));
  const hasHeading = numberAt === undefined ? isHeading(nameAt) : !isWhole(first[numberAt]);
  const rows = hasHeading ? rest : table;
  const names = rows.map((row) => row[nameAt] ?? '');
  if (numberAt === undefined) return names;
  // After a name, numbers that leave gaps count something else, such as examples.
  if (numberAt > nameAt && rows.some((row) => Number(row[numberAt]) > rows.length)) return names;
  return byNumber(rows.map((row, at) => [row[numberAt], names[at]])) ?? names;
}

function fromLines(text: string): string[] {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const numbered = lines.map((line) => /^(\d+)[\s:,]+(.+)/.exec(line));
  // Names may start with numbers of their own, as "30 km/h" does.
  const isNumbered = numbered.every(Boolean) && numbered[0]![1] === '0';
  return (isNumbered && byNumber(numbered.map((match) => [match![1], match![2]]))) || lines;
}

function parseLabels(text: string, fileName: string): string[] {
  if (/\.json$/i.test(fileName)) return fromJson(JSON.parse(text));
  if (/\.csv$/i.test(fileName)) return fromCsv(text);
  const isPython = /^\s*(\[\s*u?['"]|\{\s*(\d+\s*:|['"]))/.test(text);
  return isPython ? fromJson(JSON.parse(pythonAsJson(text))) : fromLines(text);
}

export async function readLabels(file: File): Promise<Labels> {
  try {
    if (file.size > MAX_LABEL_BYTES) throw new Error('it is larger than 16 MiB');
    const text = textOfFile(new Uint8Array(await file.arrayBuffer()))?.trimEnd();
    if (text === undefined) throw new Error('it is not text in UTF-8');
    if (!text) throw new Error('it is empty');
    return { source: file.name, names: parseLabels(text, file.name) };
  } catch (cause) {
    const reason = (cause as Error).message;
    throw new Error(`“${file.name}” is not a list of labels: ${reason}`, { cause });
  }
}

/** An Estimator gives `classes` beside `scores`. They are labels if they are the same in every row. */
export function labelsBeside(scores: Value, outputs: [string, Value][]): Labels | undefined {
  const isAlike = ({ dtype, shape }: Value) =>
    dtype === 'string' && String(shape) === String(scores.shape);
  const found = outputs.find(([key, value]) => /class|label/i.test(key) && isAlike(value));
  if (!found || scores.dtype === 'string') return undefined;
  const [source, { data, shape }] = found;
  const texts = (data as Uint8Array[]).map((bytes) => textOf(bytes) ?? '');
  const names = texts.slice(0, shape.at(-1));
  return texts.every((text, at) => text === names[at % names.length])
    ? { source, names }
    : undefined;
}

/** The labels of `count` classes. Models and lists differ in having a background class first. */
export function fitLabels({ names }: Labels, count: number): readonly string[] | undefined {
  if (names.length === count) return names;
  if (names.length === count + 1 && /background|dummy|^\?+$|^$/i.test(names[0]))
    return names.slice(1);
  return names.length === 1000 && count === 1001 ? ['background', ...names] : undefined;
}
