// The descriptors of proto/, decoded on first use so that start-up pays nothing for them.

import { createFileRegistry, fromBinary, type Registry } from '@bufbuild/protobuf';
import type { GenMessage } from '@bufbuild/protobuf/codegenv2';
import { base64Decode } from '@bufbuild/protobuf/wire';
import { AnySchema, FileDescriptorSetSchema, type DescriptorProto } from '@bufbuild/protobuf/wkt';
import { descriptorSet } from '../generated/descriptors.js';
import type { MessageName, Messages } from './messages.js';

let cachedRegistry: Registry | undefined;

// The C++ needs an Any of its own, but only the standard one has the `[type_url] { ... }` text form.
function useStandardAny(message: DescriptorProto): void {
  for (const field of message.field) {
    if (field.typeName === '.tensorflow.Any') field.typeName = `.${AnySchema.typeName}`;
  }
  message.nestedType.forEach(useStandardAny);
}

/** Every message and enum of proto/. */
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
