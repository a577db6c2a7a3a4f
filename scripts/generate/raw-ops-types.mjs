// Writes the TypeScript types of `rawOps` from the registry of the package just built.
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { writeText } from '../lib/files.mjs';
import { distDir, generatedDir } from '../lib/paths.mjs';

const tl = createRequire(import.meta.url)(join(distDir, 'index.cjs'));

const ITEM_TYPES = {
  string: 'string | Uint8Array',
  int: 'number | bigint',
  float: 'number',
  bool: 'boolean',
  type: 'DataTypeName',
  shape: 'Readonly<Shape>',
  tensor: 'Operand',
  func: 'string | FunctionAttr',
};

const HEADER = `// Generated from the op registry by scripts/generate/raw-ops-types.mjs.
import type { DataTypeName } from '../base/dtype.js';
import type { Operand } from '../values/operand.js';
import type { Operation } from '../values/operation.js';
import type { FunctionAttr } from '../proto/attr-value.js';
import type { Shape, Tensor } from '../values/tensor.js';
`;

const isList = (arg) => Boolean(arg.numberAttr || arg.typeListAttr);

function attrType({ type, allowedValues }) {
  const listed = /^list\((.*)\)$/.exec(type)?.[1];
  const choices = allowedValues?.map((value) => JSON.stringify(value)).join(' | ');
  const item = choices || ITEM_TYPES[listed ?? type];
  return listed ? `readonly (${item})[]` : item;
}

function parameter({ inputArg, attr }) {
  const implied = new Set(
    inputArg.flatMap((arg) => [arg.typeAttr, arg.numberAttr, arg.typeListAttr]),
  );
  const isOptional = (each) => each.defaultValue !== undefined || implied.has(each.name);
  const fields = [
    ...inputArg.map((arg) => `${arg.name}: ${isList(arg) ? 'readonly Operand[]' : 'Operand'}`),
    ...attr.map((each) => `${each.name}${isOptional(each) ? '?' : ''}: ${attrType(each)}`),
    'name?: string',
  ];
  const needsNothing = inputArg.length === 0 && attr.every(isOptional);
  return `args${needsNothing ? '?' : ''}: { ${fields.join('; ')} }`;
}

function result({ outputArg }) {
  const types = outputArg.map((arg) => (isList(arg) ? 'Tensor[]' : 'Tensor'));
  if (types.length <= 1) return types[0] ?? 'Operation | null';
  const fields = outputArg.map((arg, index) => `${arg.name}: ${types[index]}`);
  return `{ ${fields.join('; ')} } & Iterable<${[...new Set(types)].join(' | ')}>`;
}

await tl.init();
const methods = tl
  .listOps()
  .map((name) => tl.opDef(name))
  .map((def) => `  ${JSON.stringify(def.name)}(${parameter(def)}): ${result(def)};\n`);
writeText(
  join(generatedDir, 'raw-ops.d.ts'),
  `${HEADER}\nexport interface BuiltInRawOps {\n${methods.join('')}}\n`,
);
