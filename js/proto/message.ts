// The shape of @bufbuild/protobuf's messages. It is spelt out here because the package's types
// reach it, and must not need that library to be installed.

export type Message<TypeName extends string> = {
  readonly $typeName: TypeName;
  $unknown?: { readonly no: number; readonly wireType: number; readonly data: Uint8Array }[];
};
