// Prints a message as TensorFlow's Python does. The library's own printer has another style.

import { ScalarType, type DescField, type DescMessage, type Message } from '@bufbuild/protobuf';
import { isReflectMessage, reflect, type ReflectMessage } from '@bufbuild/protobuf/reflect';
import { anyUnpack, type Any } from '@bufbuild/protobuf/wkt';
import { registry } from './schema.js';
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

class Printer {
  readonly #lines: string[] = [];
  #indent = '';

  text(): string {
    return this.#lines.join('');
  }

  message(message: ReflectMessage): void {
    if (message.desc.typeName === 'google.protobuf.Any' && this.#expandAny(message.message as Any)) {
      return;
    }
    for (const field of message.sortedFields) {
      if (!message.isSet(field)) continue;
      if (field.fieldKind === 'list') {
        for (const item of message.get(field)) this.#value(field.name, field, item);
      } else if (field.fieldKind === 'map') {
        for (const [key, value] of [...message.get(field)].sort(byKey)) {
          this.#block(field.name, () => {
            // An entry is a message like any other: a zero or an empty string is left out.
            if (key) this.#line(`key: ${formatScalar(field.mapKey, key)}`);
            if (value) this.#value('value', field, value);
          });
        }
      } else {
        this.#value(field.name, field, message.get(field));
      }
    }
  }

  #value(label: string, field: DescField, value: unknown): void {
    if (isReflectMessage(value)) {
      this.#block(label, () => this.message(value));
    } else {
      const enumName = field.enum?.value[value as number]?.name;
      this.#line(`${label}: ${enumName ?? formatScalar(field.scalar, value)}`);
    }
  }

  #expandAny(any: Any): boolean {
    const content = any.typeUrl.includes('/') ? anyUnpack(any, registry()) : undefined;
    const schema = content && registry().getMessage(content.$typeName);
    if (!schema) return false;
    this.#block(`[${any.typeUrl}]`, () => this.message(reflect(schema, content)));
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
  printer.message(reflect(schema, message));
  return printer.text();
}
