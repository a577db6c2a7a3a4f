// Prints a message as TensorFlow's Python does. The library's own printer has another style.

import {
  fromBinary,
  isFieldSet,
  ScalarType,
  type DescField,
  type DescMessage,
  type Message,
} from '@bufbuild/protobuf';
import type { Any } from '@bufbuild/protobuf/wkt';
import { findMessage } from './descriptors.js';
import { formatDouble, formatFloat, quoteBytes, quoteString } from './text-scalars.js';

function formatScalar(type: ScalarType | undefined, value: unknown): string {
  switch (type) {
    case ScalarType.STRING:
      return quoteString(value as string);
    case ScalarType.BYTES:
      return quoteBytes(value as Uint8Array);
    case ScalarType.FLOAT:
      return formatFloat(value as number);
    case ScalarType.DOUBLE:
      return formatDouble(value as number);
    default:
      return String(value);
  }
}

function byKey([a]: [unknown, unknown], [b]: [unknown, unknown]): number {
  return (a as string | number | bigint) < (b as string | number | bigint) ? -1 : 1;
}

/** A map is an object, so its keys are strings whatever their type. */
function entriesOf(map: object, keyType: ScalarType): [unknown, unknown][] {
  const keyOf = keyType === ScalarType.STRING ? String : BigInt;
  return Object.entries(map).map(([key, value]) => [keyOf(key), value]);
}

function valueOf(message: Message, { oneof, localName }: DescField): unknown {
  const members = message as Record<string, unknown>;
  return oneof ? (members[oneof.localName] as { value: unknown }).value : members[localName];
}

class Printer {
  readonly #lines: string[] = [];
  #indent = '';

  text(): string {
    return this.#lines.join('');
  }

  message(schema: DescMessage, message: Message): void {
    if (schema.typeName === 'google.protobuf.Any' && this.#expandAny(message as Any)) return;
    for (const field of [...schema.fields].sort((a, b) => a.number - b.number)) {
      if (!isFieldSet(message, field)) continue;
      const held = valueOf(message, field);
      if (field.fieldKind === 'list') {
        for (const item of held as unknown[]) this.#value(field.name, field, item);
      } else if (field.fieldKind === 'map') {
        for (const [key, value] of entriesOf(held as object, field.mapKey).sort(byKey)) {
          this.#block(field.name, () => {
            // An entry is a message like any other: a zero or an empty string is left out.
            if (key) this.#line(`key: ${formatScalar(field.mapKey, key)}`);
            if (value) this.#value('value', field, value);
          });
        }
      } else {
        this.#value(field.name, field, held);
      }
    }
  }

  #value(label: string, field: DescField, value: unknown): void {
    if (field.message) {
      this.#block(label, () => this.message(field.message!, value as Message));
    } else {
      const enumName = field.enum?.value[value as number]?.name;
      this.#line(`${label}: ${enumName ?? formatScalar(field.scalar, value)}`);
    }
  }

  #expandAny(any: Any): boolean {
    const schema = any.typeUrl.includes('/') && findMessage(any.typeUrl.replace(/.*\//s, ''));
    if (!schema) return false;
    this.#block(`[${any.typeUrl}]`, () => this.message(schema, fromBinary(schema, any.value)));
    return true;
  }

  #block(label: string, printBody: () => void): void {
    const outer = this.#indent;
    this.#line(`${label} {`);
    this.#indent += '  ';
    printBody();
    this.#indent = outer;
    this.#line('}');
  }

  #line(text: string): void {
    this.#lines.push(`${this.#indent}${text}\n`);
  }
}

/** The text format of a message, each line ended by a newline. Unknown fields are left out. */
export function printText(schema: DescMessage, message: Message): string {
  const printer = new Printer();
  printer.message(schema, message);
  return printer.text();
}
