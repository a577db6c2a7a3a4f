// Values as people type and paste them: JSON, Python's lists, NumPy's print, or rows of numbers.

import { parseExactJson } from '../../../js/base/exact-json.js';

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

function asJson(token: string): string {
  if (/^[+-]?\d+$/.test(token)) return String(BigInt(token));
  if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(token) && Number.isFinite(Number(token)))
    return String(Number(token));
  const word = WORDS.get(token.toLowerCase());
  if (word) return word;
  throw new Error(`“${token.slice(0, MAX_QUOTED)}” is not a number.`);
}

/** Lines are rows, unless there is only one of them or each has one number. */
function bracketRows(text: string): string {
  const lines = text.split(/\s*[\r\n]\s*/);
  const isTable = lines.length > 1 && lines.some((line) => /[^\s,][\s,]+[^\s,]/.test(line));
  return isTable ? `[[${lines.join('] [')}]]` : `[${text}]`;
}

function parseNumbers(text: string): unknown {
  const plain = text
    .replace(/^(?:\w+\.)?array\(([^]*?)(?:,\s*dtype=[\w.]+)?\)$/, '$1')
    .replaceAll('−', '-')
    .replaceAll('(', '[')
    .replaceAll(')', ']');
  const bracketed = plain.includes('[') ? plain : bracketRows(plain);
  if (/[[,]\s*,/.test(bracketed)) throw new Error('A value is missing before a comma.');
  const tokens = bracketed.match(/[[\]]|[^\s,[\]]+/g)!;
  const spelled = tokens.map((token, at) => {
    const comma = at > 0 && token !== ']' && tokens[at - 1] !== '[' ? ',' : '';
    return comma + (token === '[' || token === ']' ? token : asJson(token));
  });
  try {
    return parseExactJson(spelled.join(''));
  } catch (cause) {
    throw new Error('The brackets do not match.', { cause });
  }
}

/** As parsed JSON, and whether it was written as that. Only numbers may be written otherwise. */
export function parseValues(typed: string, areNumbers: boolean) {
  const text = typed.trim();
  const example = areNumbers ? '[[1, 2], [3, 4]]' : '["one", "two"]';
  if (!text) throw new Error(`Type the values, such as ${example}.`);
  try {
    return { json: parseExactJson(text), isJson: true };
  } catch (cause) {
    if (areNumbers && !/["{]/.test(text)) return { json: parseNumbers(text), isJson: false };
    throw new Error(`This is not JSON, such as ${example}. ${(cause as Error).message}`, { cause });
  }
}
