// Values as people type and paste them: JSON, Python's lists, NumPy's print, or rows of numbers.

import { dsvFormat } from 'd3-dsv';

import { parseExactJson } from '../../../js/base/exact-json.js';
import { pythonAsJson } from '../values/python-literal.js';

export interface TypedValues {
  json: unknown;
  /** Whether it was written as that. */
  isJson: boolean;
  /** What was left out. */
  notes?: string[];
}

const WORDS = new Map([
  ['true', 'true'],
  ['false', 'false'],
  ['nan', '"NaN"'],
  ['inf', '"Infinity"'],
  ['infinity', '"Infinity"'],
  ['-inf', '"-Infinity"'],
  ['-infinity', '"-Infinity"'],
]);
const MAX_QUOTED = 30;
// What NumPy, TensorFlow and PyTorch print around the elements, which are the group of each.
const WRAPPERS = [
  /\b(?:np|numpy)\.(?:u?int|float)\d+\(([^()]*)\)/g,
  /<tf\.Tensor:[^<>]*? numpy=([^<>]*)>/g,
  /\btf\.Tensor\(([^()=]*), shape=\([\d, ]*\), dtype=\w+\)/g,
  /\b(?:\w+\.)?(?:array|tensor|constant)\(((?:[^()=]|\([^()=]*\))*?)(?:,\s*dtype=["'\w.]+)?\)/g,
];

function spell(token: string): string | undefined {
  if (/^[+-]?\d+$/.test(token)) return String(BigInt(token));
  if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(token) && Number.isFinite(Number(token)))
    return String(Number(token));
  return WORDS.get(token.toLowerCase());
}

function asJson(token: string): string {
  const spelled = spell(token);
  if (spelled) return spelled;
  const advice = /\d,\d|\d{3} \d|\d \d{3}/.test(token)
    ? ' Write a decimal point, and nothing between thousands.'
    : '';
  throw new Error(`“${token.slice(0, MAX_QUOTED)}” is not a number.${advice}`);
}

const missingValue = (before: string) => new Error(`A value is missing before a ${before}.`);

/** One separator holds for the whole table, or a decimal comma would make two numbers of one. */
function cellsOf(table: string): { cells: string[][]; hasIndex?: boolean } {
  const lines = table.split(/\r\n?|\n/).flatMap((line) => line.trimEnd() || []);
  const separators = [
    ['tab', '\t', /[^\s,] *\t/],
    ['semicolon', ';', /;/],
    ['comma', ',', /,/],
  ] as const;
  const found = separators.find(([, , mark]) => lines.some((line) => mark.test(line)));
  if (!found) return { cells: lines.map((line) => line.trim().split(/\s+/)) };
  const [name, separator] = found;
  const rows = dsvFormat(separator).parseRows(lines.join('\n'), (row) =>
    (row.at(-1) === '' ? row.slice(0, -1) : row).map((cell) => cell.trim()),
  );
  const isIndented = separator === '\t' && rows.every(([first]) => first === '');
  // pandas numbers the rows, in a column that has no heading.
  const hasIndex =
    rows.length > 1 && rows.every(([first], at) => first === (at ? `${at - 1}` : ''));
  const cells = rows
    .slice(Number(hasIndex))
    .map((row) => row.slice(Number(isIndented || hasIndex)));
  if (cells.some((row) => row.includes(''))) throw missingValue(name);
  return { cells, hasIndex };
}

/** Lines are rows, unless there is only one of them or each has one number. */
function parseTable(table: string): TypedValues {
  const { cells, hasIndex } = cellsOf(table);
  const hasHeadings =
    cells.length > 1 && cells[0].every((cell) => /^\D/.test(cell) && !spell(cell));
  const rows = cells.slice(Number(hasHeadings)).map((row) => row.map(asJson).join());
  const isFlat = cells.length === 1 || cells.every((row) => row.length === 1);
  const json = parseExactJson(isFlat ? `[${rows.join()}]` : `[[${rows.join('],[')}]]`);
  const notes = [];
  if (hasHeadings || hasIndex) notes.push('The first line is taken for headings.');
  if (hasIndex) notes.push('The first column only numbers the rows.');
  return { json, isJson: false, notes };
}

/** Several lists, one after another, are rows. */
function parseLists(text: string): unknown {
  if (/[[,]\s*,/.test(text)) throw missingValue('comma');
  const tokens = text.match(/[[\]]|[^\s,[\]]+/g)!;
  let depth = 0;
  const spelled = tokens.map((token, at) => {
    const comma = at > 0 && token !== ']' && tokens[at - 1] !== '[' ? ',' : '';
    if (token !== '[' && token !== ']') return comma + asJson(token);
    if ((depth += token === '[' ? 1 : -1) < 0) throw new Error('The brackets do not match.');
    return comma + token;
  });
  if (depth > 0) throw new Error('The brackets do not match.');
  const lists = parseExactJson(`[${spelled.join('')}]`) as unknown[];
  return lists.length === 1 ? lists[0] : lists;
}

/** `undefined` for what can only be meant as JSON. */
function parseNumbers(typed: string): TypedValues | undefined {
  const plain = WRAPPERS.reduce((text, wrapper) => text.replace(wrapper, '$1'), typed).replaceAll(
    '−',
    '-',
  );
  if (!/^\s*[[({]/.test(plain)) return parseTable(plain);
  if (/["{]/.test(plain)) return undefined;
  return { json: parseLists(plain.replaceAll('(', '[').replaceAll(')', ']')), isJson: false };
}

function parseStrings(typed: string): TypedValues | undefined {
  try {
    return { json: JSON.parse(pythonAsJson(typed)), isJson: false };
  } catch {
    return undefined;
  }
}

export function parseValues(typed: string, areNumbers: boolean): TypedValues {
  const example = areNumbers ? '[[1, 2], [3, 4]]' : '["one", "two"]';
  if (!typed.trim()) throw new Error(`Type the values, such as ${example}.`);
  try {
    return { json: parseExactJson(typed.trim()), isJson: true };
  } catch (cause) {
    const values = areNumbers ? parseNumbers(typed) : parseStrings(typed);
    if (values) return values;
    throw new Error(`This is not JSON, such as ${example}. ${(cause as Error).message}`, { cause });
  }
}
