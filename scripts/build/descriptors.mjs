// Gives JavaScript the schemas in proto/, for the text and JSON formats that protobuf-lite lacks.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { listFiles, writeText } from '../lib/files.mjs';
import { generatedDir, root } from '../lib/paths.mjs';
import { run } from '../lib/process.mjs';

export async function generateDescriptors({ env }) {
  const output = join(root, 'build', 'descriptors.binpb');
  mkdirSync(dirname(output), { recursive: true });
  const options = ['-I.', '--include_imports', `--descriptor_set_out=${output}`];
  await run('protoc', [...options, ...listFiles('proto', /\.proto$/)], { env });
  writeText(
    join(generatedDir, 'descriptors.ts'),
    '/** The FileDescriptorSet of proto/, in base64. */\n' +
      `export const descriptorSet: string = '${readFileSync(output, 'base64')}';\n`,
  );
}
