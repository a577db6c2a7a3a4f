// The descriptors of proto/, decoded on first use so that start-up pays nothing for them.

import {
  createFileRegistry,
  fromBinary,
  type DescMessage,
  type MessageShape,
  type Registry,
} from '@bufbuild/protobuf';
import type { GenMessage } from '@bufbuild/protobuf/codegenv2';
import { base64Decode } from '@bufbuild/protobuf/wire';
import { AnySchema, FileDescriptorSetSchema, type DescriptorProto } from '@bufbuild/protobuf/wkt';
import { descriptorSet } from '../generated/descriptors.js';
import type * as generated from '../generated/messages.js';

type AnyMessage = MessageShape<Extract<(typeof generated)[keyof typeof generated], DescMessage>>;

/** Messages by their name within the `tensorflow` package. */
export type Messages = {
  [M in AnyMessage as M['$typeName'] extends `tensorflow.${infer Name}` ? Name : never]: M;
};

export type MessageName = keyof Messages;

type FieldNumbers<Name extends MessageName> = Readonly<
  Record<keyof GenMessage<Messages[Name]>['field'], number>
>;

let cachedRegistry: Registry | undefined;
const cachedNumbers = new Map<MessageName, Record<string, number>>();

// The C++ needs an Any of its own, but only the standard one has the `[type_url] { ... }` text form.
function useStandardAny(message: DescriptorProto): void {
  for (const field of message.field) {
    if (field.typeName === '.tensorflow.Any') field.typeName = `.${AnySchema.typeName}`;
  }
  message.nestedType.forEach(useStandardAny);
}

/** Every message and enum of the `tensorflow` package. */
export function registry(): Registry {
  if (!cachedRegistry) {
    const files = fromBinary(FileDescriptorSetSchema, base64Decode(descriptorSet));
    for (const file of files.file) file.messageType.forEach(useStandardAny);
    files.file.unshift(AnySchema.file.proto);
    cachedRegistry = createFileRegistry(files);
  }
  return cachedRegistry;
}

/** The descriptor of a message, for use with the functions of @bufbuild/protobuf. */
export function schemaOf<Name extends MessageName>(name: Name): GenMessage<Messages[Name]> {
  return registry().getMessage(`tensorflow.${name}`) as GenMessage<Messages[Name]>;
}

/** The numbers of a message's fields, for reading it without decoding it. */
export function fieldNumbersOf<Name extends MessageName>(name: Name): FieldNumbers<Name> {
  let numbers = cachedNumbers.get(name);
  if (!numbers) {
    const { fields } = schemaOf(name);
    numbers = Object.fromEntries(fields.map(({ localName, number }) => [localName, number]));
    cachedNumbers.set(name, numbers);
  }
  return numbers as FieldNumbers<Name>;
}
