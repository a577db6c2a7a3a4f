// Takes apart the small Python expressions that people type or paste.

const OPENING = '([';
const CLOSING = ')]';
const INTEGER = /^[+-]?\s*\d+(_\d+)*$/;

/** The expression in a line, without its prompt, assignment, comment or typography. */
export function expressionIn(line: string): string {
  return line
    .normalize('NFKC')
    .replace(/[−–]/g, '-')
    .replace(/#.*/, '')
    .replace(/^\s*(>>>\s*)?(\w+\s*=)?/, '')
    .replace(/;\s*$/, '')
    .trim();
}

/** For each character, how many brackets are open after it. */
function depthsOf(text: string): number[] {
  const awaited: string[] = [];
  const depths = text.split('').map((character) => {
    if (OPENING.includes(character)) awaited.push(CLOSING[OPENING.indexOf(character)]);
    else if (CLOSING.includes(character) && awaited.pop() !== character) {
      throw new Error(`“${text}” has a “${character}” that closes nothing.`);
    }
    return awaited.length;
  });
  if (awaited.length > 0) throw new Error(`“${text}” lacks a “${awaited.at(-1)}”.`);
  return depths;
}

/** Splits at the separators that are outside all brackets. */
export function partsOf(text: string, separator: ',' | ':'): string[] {
  const parts = [''];
  depthsOf(text).forEach((depth, at) => {
    if (depth === 0 && text[at] === separator) parts.push('');
    else parts[parts.length - 1] += text[at];
  });
  return parts.map((part) => part.trim());
}

/** What commas separate. The last item may have one after it. */
export function itemsOf(text: string): string[] {
  const items = partsOf(text, ',');
  return items.at(-1) === '' ? items.slice(0, -1) : items;
}

/** Reads `name(inside)` or `name[inside]`. The name may be missing, and loses its module. */
export function bracketed(text: string, bracket: '(' | '[') {
  const [head, name] = /^(?:(?:\w+\.)*([a-z_]\w*)\s*)?/i.exec(text)!;
  const rest = text.slice(head.length);
  if (rest[0] !== bracket || depthsOf(rest).indexOf(0) !== rest.length - 1) return undefined;
  return { name: name as string | undefined, inside: rest.slice(1, -1).trim() };
}

/** Drops the parentheses around all of a text: they only group it. */
export function ungrouped(text: string): string {
  const group = bracketed(text, '(');
  return group && !group.name ? ungrouped(group.inside) : text;
}

export function readInteger(text: string, what: string): number {
  const digits = ungrouped(text);
  if (digits === '') throw new Error(`${what} is missing.`);
  if (!INTEGER.test(digits)) throw new Error(`${what} must be a whole number, but is “${text}”.`);
  const value = Number(digits.replace(/[\s_]/g, ''));
  if (!Number.isSafeInteger(value)) throw new Error(`${what} is too large: ${text}.`);
  return value;
}
