// Writes both sides of the commands that src/gpu/commands defines: C++ structs that encode
// themselves, and TypeScript functions that read the same fields in the same order.
import { join } from 'node:path';

import {
  COMMANDS,
  CONSTANTS,
  FAULT_DESCRIPTION,
  QUERIES,
  RECORDS,
} from '../../src/gpu/commands/index.mjs';
import { writeText } from '../lib/files.mjs';
import { generatedDir } from '../lib/paths.mjs';

const NOTICE = '// Generated from src/gpu/commands by scripts/build/gpu-commands.mjs.';

// A field's C++ type, the type of a list of them, and the method of gpu::Command that adds one.
// CommandReader has a method for each kind, under the kind's name.
const KINDS = {
  name: { type: 'std::string_view', add: 'AddName' },
  dtype: { type: 'DType', list: 'std::span<const DType>', add: 'AddDType' },
  flag: { type: 'bool', add: 'AddNumber' },
  number: { type: 'Word', list: 'Dims', add: 'AddNumber' },
  word: { type: 'Word', list: 'Dims', add: 'AddWord' },
  float: { type: 'float', list: 'std::span<const float>', add: 'AddFloat' },
  reads: { type: 'const Tensor&', list: 'std::span<const Tensor* const>', add: 'Read' },
  writes: { type: 'Tensor&', list: 'std::span<Tensor* const>', add: 'Write' },
  readsBuffer: { type: 'const Tensor&', list: 'std::span<const Tensor* const>', add: 'ReadBuffer' },
  writesBuffer: { type: 'Tensor&', list: 'std::span<Tensor* const>', add: 'WriteBuffer' },
  axes: { type: 'const Axes&', add: 'AddAxes' },
  fault: { type: 'std::string', add: 'SetFault', isHiddenFromShaders: true },
};

const capitalized = (name) => name[0].toUpperCase() + name.slice(1);
const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const eachOf = (object, write) => Object.entries(object).map((entry) => write(...entry));

// Commands and queries share one numbering.
const NUMBERED = [
  ...eachOf(COMMANDS, (name, fields) => ({ name, type: `${capitalized(name)}Command`, fields })),
  ...eachOf(QUERIES, (name, fields) => ({ name, type: `${capitalized(name)}Query`, fields })),
];

/** A field's declaration, and the statement that adds `value` to `out`. */
function cppField(kind, name, value = snakeCase(name)) {
  if (Array.isArray(kind)) {
    const { list } = cppField(kind[0], name);
    if (!list) throw new Error(`${name}: there are no lists of ${kind[0]}`);
    const { add } = cppField(kind[0], name, list.includes('*') ? '*each' : 'each');
    return {
      type: list,
      add: `out.AddNumber(${value}.size());\n    for (const auto& each : ${value}) ${add}`,
    };
  }
  if (kind.axes) {
    const type = `${capitalized(name)}Space`;
    const strides = kind.axes.map(snakeCase);
    const definition = `struct ${type} : Axes {
    struct Strides { int64_t ${strides.join(', ')}; };
    ${type}() : Axes(${strides.length}) {}
    void Append(int64_t size, Strides strides) {
      Axes::Append(size, {${strides.map((stride) => `strides.${stride}`).join(', ')}});
    }
  };\n  `;
    return { definition, type: `const ${type}&`, add: `out.AddAxes(${value});` };
  }
  if (RECORDS[kind]) {
    return { type: kind, list: `std::span<const ${kind}>`, add: `${value}.AddTo(out);` };
  }
  if (!KINDS[kind]) throw new Error(`${name}: there is no kind of field called ${kind}`);
  return { ...KINDS[kind], add: `out.${KINDS[kind].add}(${value});` };
}

/** A record, which has no `number`, is shared and so stays out of line. */
function cppStruct(type, fields, number) {
  const members = eachOf(fields, (name, kind) => ({ name, ...cppField(kind, name) }));
  const adds = members.map(({ add }) => add);
  if (number !== undefined) adds.unshift(`out.AddNumber(${number});`);
  return `struct ${type} {
  ${members.map((each) => `${each.definition ?? ''}${each.type} ${snakeCase(each.name)};`).join('\n  ')}

  ${number === undefined ? '[[gnu::noinline]] ' : ''}void AddTo(Command& out) const {
    ${adds.join('\n    ')}
  }
};`;
}

/** Writes "gpu/commands.h" under `folder`. */
export function generateGpuCommandsHeader(folder) {
  const parts = [
    `${NOTICE}\n#pragma once`,
    '#include "gpu/command.h"',
    'namespace tensorloom::gpu {',
    eachOf(
      CONSTANTS,
      (name, value) => `inline constexpr int64_t k${capitalized(name)} = ${value};`,
    ).join('\n'),
    cppStruct('FaultDescription', FAULT_DESCRIPTION),
    ...eachOf(RECORDS, cppStruct),
    ...NUMBERED.map(({ type, fields }, number) => cppStruct(type, fields, number)),
    '}  // namespace tensorloom::gpu\n',
  ];
  writeText(join(folder, 'gpu', 'commands.h'), parts.join('\n\n'));
}

function tsField(kind) {
  if (Array.isArray(kind)) return `reader.list(() => ${tsField(kind[0])})`;
  if (kind.axes) return `reader.namedAxes(${JSON.stringify(kind.axes)})`;
  return RECORDS[kind] ? `read${kind}(reader)` : `reader.${kind}()`;
}

function tsReader(type, fields) {
  const lines = Object.entries(fields)
    .filter(([, kind]) => !KINDS[kind]?.isHiddenFromShaders)
    .map(([name, kind]) => `  ${name}: ${tsField(kind)},\n`);
  return `export const read${type} = (reader: CommandReader) => ({\n${lines.join('')}});
export type ${type} = ReturnType<typeof read${type}>;`;
}

export function generateGpuCommandReaders() {
  const parts = [
    `${NOTICE}\nimport type { CommandReader } from '../webgpu/shaders/command-reader.js';`,
    eachOf(
      CONSTANTS,
      (name, value) => `export const ${snakeCase(name).toUpperCase()} = ${value};`,
    ).join('\n'),
    tsReader('FaultDescription', FAULT_DESCRIPTION),
    ...eachOf(RECORDS, tsReader),
    ...NUMBERED.map(({ type, fields }) => tsReader(type, fields)),
    `export interface Handlers<Builder, Result> {
${NUMBERED.map(({ name, type }) => `  ${name}(fields: ${type}, builder: Builder): ${COMMANDS[name] ? 'Result' : 'boolean'};`).join('\n')}
}`,
    `/** Reads a command or a query, and passes it to its handler. */
export function handle<Builder, Result>(reader: CommandReader, builder: Builder, handlers: Handlers<Builder, Result>): Result | boolean {
  return [
${NUMBERED.map(({ name, type }) => `    () => handlers.${name}(read${type}(reader), builder),`).join('\n')}
  ][reader.number()]();
}\n`,
  ];
  writeText(join(generatedDir, 'gpu-commands.ts'), parts.join('\n\n'));
}
