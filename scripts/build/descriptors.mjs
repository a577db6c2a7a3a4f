// Gives JavaScript what proto/ defines: types, enums and schemas.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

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

/** A module's own schemas are decoded when it loads. This set waits for its first use. */
async function generateDescriptorSet(files, env) {
  const output = join(root, 'build', 'descriptors.binpb');
  mkdirSync(dirname(output), { recursive: true });
  const options = ['-I.', '--include_imports', `--descriptor_set_out=${output}`];
  await run('protoc', [...options, ...files], { env });
  writeText(
    join(generatedDir, 'descriptors.ts'),
    "/** The FileDescriptorSet of TensorFlow's messages, in base64. */\n" +
      `export const descriptorSet: string = '${readFileSync(output, 'base64')}';\n`,
  );
}

export async function generateDescriptors({ env }) {
  const files = listFiles('proto', /\.proto$/);
  await generateModules(files, env);
  const tensorflows = files.filter((file) => /^package tensorflow;/m.test(read(file)));
  await generateDescriptorSet(tensorflows, env);
  writeText(
    join(generatedDir, 'messages.ts'),
    "// TensorFlow's messages. Import only types from here, and schemas with `schemaOf`.\n" +
      tensorflows
        .map((file) => `export * from './${file.replace(/\.proto$/, '_pb.js')}';\n`)
        .join(''),
  );
}
