// Gives JavaScript what proto/ defines: types, enums and schemas.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { createFileRegistry, fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

import { hasText, listFiles, writeText } from '../lib/files.mjs';
import { generatedDir, root } from '../lib/paths.mjs';
import { run } from '../lib/process.mjs';

const read = (file) => readFileSync(join(root, file), 'utf8');

/** `generated/proto/NAME_pb.ts` for each file. The generator is slow to start, so it may be skipped. */
async function generateModules(files, env) {
  const folder = join(generatedDir, 'proto');
  const stamp = join(root, 'build', 'proto-modules.stamp');
  const options = [
    `--plugin=${join(root, 'node_modules', '.bin', 'protoc-gen-es')}`,
    `--es_out=${generatedDir}`,
    '--es_opt=target=ts,import_extension=js',
  ];
  const { version } = JSON.parse(read('node_modules/@bufbuild/protoc-gen-es/package.json'));
  const inputs = JSON.stringify([version, options, files, files.map(read)]);
  if (existsSync(folder) && hasText(stamp, inputs)) return;
  for (const old of [stamp, folder]) rmSync(old, { recursive: true, force: true });
  mkdirSync(generatedDir, { recursive: true });
  await run('protoc', ['-I.', ...options, ...files], { env });
  // TypeDoc warns of a tag that it does not know.
  for (const file of listFiles('js/generated/proto', /\.ts$/)) {
    writeText(join(root, file), read(file).replaceAll('* @generated from', '* From'));
  }
  // So that importing an enum, which the bundler inlines, does not load the schemas beside it.
  writeText(join(folder, 'package.json'), '{ "type": "module", "sideEffects": false }\n');
  writeText(stamp, inputs);
}

const shortName = ({ typeName }) => typeName.replace(/^tensorflow\./, '');

function rowOf(field) {
  const type = field.scalar ?? shortName(field.message ?? field.enum);
  const labels = { list: 'repeated', map: field.mapKey };
  const label =
    labels[field.fieldKind] ?? field.oneof?.name ?? (field.proto.proto3Optional && 'optional');
  return [field.name, field.number, type, ...(label ? [label] : [])];
}

const TABLE_TYPES = `/** The label is 'repeated', 'optional', the name of a oneof, or the type of a map's keys. */
export type FieldRow = [name: string, number: number, type: number | string, label?: string | number];`;

/** The table that js/proto/descriptors.ts reads. */
async function generateTable(files, env) {
  const output = join(root, 'build', 'descriptors.binpb');
  mkdirSync(dirname(output), { recursive: true });
  const options = ['-I.', '--include_imports', `--descriptor_set_out=${output}`];
  await run('protoc', [...options, ...files], { env });
  const types = [...createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(output)))];
  const tableOf = (kind, describe) => {
    const found = types.filter((type) => type.kind === kind);
    return JSON.stringify(Object.fromEntries(found.map((it) => [shortName(it), describe(it)])));
  };
  const messages = tableOf('message', ({ fields }) => fields.map(rowOf));
  const enums = tableOf('enum', ({ values }) =>
    Object.fromEntries(values.map(({ name, number }) => [name, number])),
  );
  writeText(
    join(generatedDir, 'descriptors.ts'),
    `${TABLE_TYPES}
export const MESSAGES: Record<string, FieldRow[]> = ${messages};
export const ENUMS: Record<string, Record<string, number>> = ${enums};
`,
  );
}

export async function generateDescriptors({ env }) {
  const files = listFiles('proto', /\.proto$/);
  await generateModules(files, env);
  const tensorflows = files.filter((file) => /^package tensorflow;/m.test(read(file)));
  await generateTable(tensorflows, env);
  writeText(
    join(generatedDir, 'messages.ts'),
    "// TensorFlow's messages. Import only types from here, and schemas with `schemaOf`.\n" +
      tensorflows
        .map((file) => `export * from './${file.replace(/\.proto$/, '_pb.js')}';\n`)
        .join(''),
  );
}
