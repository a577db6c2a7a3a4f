// Tells JavaScript which ops the lite edition gets on demand.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeText } from '../lib/files.mjs';
import { generatedDir, root } from '../lib/paths.mjs';

export function generateLiteOpList() {
  const list = readFileSync(join(root, 'cmake', 'lite_extra_ops.txt'), 'utf8');
  // No file has the private ops.
  const ops = list.replace(/^#.*/gm, '').match(/\b[A-Z]\w*/g);
  writeText(
    join(generatedDir, 'lite-extra-ops.ts'),
    `export const EXTRA_OPS: readonly string[] = ${JSON.stringify(ops)};\n`,
  );
}
