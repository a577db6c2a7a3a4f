// Parses the text format with the library, and adds the position that its errors lack.

import type { DescMessage, MessageShape } from '@bufbuild/protobuf';
import { fromText } from '@bufbuild/protobuf/txtpb';
import { invalidArgument } from '../base/errors.js';
import { registry } from './schema.js';

// Parses again through a stand-in for the text that notes how far the parser reads.
function failureOffset(schema: DescMessage, text: string): number {
  let offset = 0;
  const watched = new Proxy(Object(text) as object, {
    get(_, key) {
      const index = Number(key);
      if (!Number.isNaN(index)) {
        offset = Math.max(offset, index);
        return text[index];
      }
      const member = text[key as keyof string];
      return typeof member === 'function' ? member.bind(text) : member;
    },
  });
  try {
    fromText(schema, watched as unknown as string, { registry: registry() });
  } catch {
    // The same error as the first time.
  }
  return offset;
}

function describePosition(text: string, offset: number): string {
  // The parser stops just past the word or number that it refuses.
  while (offset > 0 && /[\w.+-]/.test(text[offset - 1])) offset--;
  const lines = text.slice(0, offset).split('\n');
  return `line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
}

/** Parses text, or throws INVALID_ARGUMENT with the line and column of the first mistake. */
export function parseText<Schema extends DescMessage>(
  schema: Schema,
  source: string,
): MessageShape<Schema> {
  const text = source.replace(/^\ufeff/, '');
  try {
    return fromText(schema, text, { registry: registry() });
  } catch (cause) {
    const position = describePosition(text, failureOffset(schema, text));
    const reason = (cause as Error).message;
    throw invalidArgument(`Cannot parse ${schema.name} text at ${position}: ${reason}`, { cause });
  }
}
