// Turns a Python subscript into the slice string that the library takes.

import { bracketed, expressionIn, itemsOf, partsOf, readInteger, ungrouped } from './python.js';

// `newaxis` is another name for None.
const NONE = /^(None|(\w+\.)*newaxis)$/;
const ELLIPSIS = /^(\.\.\.|Ellipsis)$/;
// As in `[0, 2]` and `np.array([0, 2])`.
const LIST = /^([\w.]+\()?\[/;

function readRange(bounds: string[]): string {
  return bounds
    .map((bound) =>
      bound === '' || NONE.test(bound) ? '' : readInteger(bound, 'A start, stop or step'),
    )
    .join(':');
}

function readEntry(text: string): string {
  const entry = ungrouped(text);
  if (NONE.test(entry)) return 'newaxis';
  if (ELLIPSIS.test(entry)) return '...';

  const bounds = partsOf(entry, ':');
  if (bounds.length > 1) return readRange(bounds);
  const call = bracketed(entry, '(');
  if (call?.name === 'slice') {
    const items = itemsOf(call.inside);
    if (items.length === 0) throw new Error(`“${text}” needs a stop, as in slice(2).`);
    return readRange(items.length === 1 ? ['', ...items] : items);
  }
  if (LIST.test(entry) || partsOf(entry, ',').length > 1) {
    throw new Error(`A slice cannot hold a list such as “${text}”. Choose Gather for that.`);
  }
  return String(readInteger(text, 'An index'));
}

/** What is between the brackets of `x[…]`, or all of a text that has none. */
function subscriptIn(expression: string): string {
  if (/\]\s*\[/.test(expression)) {
    throw new Error(`“${expression}” slices twice. Write one slice, such as 0, 1: for x[0][1:].`);
  }
  const attribute = /^[\w.]+\.(?!s_\b|index_exp\b)[a-z]\w*(?=\s*\[)/i.exec(expression);
  if (attribute) throw new Error(`“${attribute[0]}” may not be the tensor itself. Slice x.`);
  const subscript = bracketed(expression, '[');
  // With no name before them, brackets around plain numbers are a list.
  const isList = !subscript?.name && /^\[[\d\s,+-]*\]$/.test(expression);
  return subscript && !isList ? subscript.inside : expression;
}

export function readSlice(text: string): string {
  return itemsOf(ungrouped(subscriptIn(expressionIn(text))))
    .map(readEntry)
    .join(', ');
}
