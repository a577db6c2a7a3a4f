// Parses the text format with the library, and adds the position that its errors lack.

import type { DescMessage } from '@bufbuild/protobuf';
import { fromText } from '@bufbuild/protobuf/txtpb';
import { describeValue, invalidArgument } from '../base/errors.js';
import { encodeMessage } from './codec.js';
import { registry, schemaOf, type MessageName, type Messages } from './schema.js';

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
export function textToMessage<Name extends MessageName>(
  name: Name,
  source: string,
): Messages[Name] {
  if (typeof source !== 'string') {
    throw invalidArgument(`${name} text must be a string, but is ${describeValue(source)}`);
  }
  const schema = schemaOf(name);
  const text = source.replace(/^\ufeff/, '');
  try {
    return fromText(schema, text, { registry: registry() });
  } catch (cause) {
    const position = describePosition(text, failureOffset(schema, text));
    const reason = (cause as Error).message;
    throw invalidArgument(`Cannot parse ${schema.name} text at ${position}: ${reason}`, { cause });
  }
}

/** Turns the text format into the wire format. */
export function textToBinary(name: MessageName, text: string): Uint8Array<ArrayBuffer> {
  return encodeMessage(name, textToMessage(name, text));
}
