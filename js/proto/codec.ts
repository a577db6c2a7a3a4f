// Converts the messages of proto/ between objects and bytes, and prints them.

import { create, fromBinary, toBinary, type MessageInitShape } from '@bufbuild/protobuf';
import type { GenMessage } from '@bufbuild/protobuf/codegenv2';
import { invalidArgument } from '../base/errors.js';
import { schemaOf, type MessageName, type Messages } from './schema.js';
import { printText } from './text-printer.js';

/** A message with the given fields, and defaults for the rest. */
export function createMessage<Name extends MessageName>(
  name: Name,
  fields?: MessageInitShape<GenMessage<Messages[Name]>>,
): Messages[Name] {
  return create(schemaOf(name), fields);
}

/** Decodes the wire format. The `bytes` fields of the result may be views of the input. */
export function decodeMessage<Name extends MessageName>(
  name: Name,
  bytes: Uint8Array,
): Messages[Name] {
  try {
    return fromBinary(schemaOf(name), bytes);
  } catch (cause) {
    throw invalidArgument(`Cannot parse binary ${name}: ${(cause as Error).message}`, { cause });
  }
}

/** Encodes a message in the wire format, unknown fields included. */
export function encodeMessage<Name extends MessageName>(
  name: Name,
  message: Messages[Name],
): Uint8Array<ArrayBuffer> {
  return toBinary(schemaOf(name), message as never);
}

/** Prints a message as TensorFlow does. */
export function messageToText<Name extends MessageName>(
  name: Name,
  message: Messages[Name],
): string {
  return printText(schemaOf(name), message);
}

/** Prints an encoded message as TensorFlow does. */
export function binaryToText(name: MessageName, bytes: Uint8Array): string {
  return messageToText(name, decodeMessage(name, bytes));
}
