// The schemas of proto/'s messages, made on first use so that start-up pays nothing for them.

import type { DescMessage, MessageShape, Registry } from '@bufbuild/protobuf';
import type { GenMessage } from '@bufbuild/protobuf/codegenv2';
import type * as generated from '../generated/messages.js';
import { describe, findMessage } from './descriptors.js';

type AnyMessage = MessageShape<Extract<(typeof generated)[keyof typeof generated], DescMessage>>;

/** Messages by their name within the `tensorflow` package. */
export type Messages = {
  [M in AnyMessage as M['$typeName'] extends `tensorflow.${infer Name}` ? Name : never]: M;
};

export type MessageName = keyof Messages;

type FieldNumbers<Name extends MessageName> = Readonly<
  Record<keyof GenMessage<Messages[Name]>['field'], number>
>;

const cachedNumbers = new Map<MessageName, Record<string, number>>();

/** Lets the library find what an `Any` holds. There are no extensions. */
export function registry(): Registry {
  const none = () => undefined;
  return { getMessage: findMessage, getExtension: none, getExtensionFor: none } as never;
}

/** The descriptor of a message, for use with the functions of @bufbuild/protobuf. */
export function schemaOf<Name extends MessageName>(name: Name): GenMessage<Messages[Name]> {
  return describe(name) as GenMessage<Messages[Name]>;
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
