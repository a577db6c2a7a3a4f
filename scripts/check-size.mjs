// Fails if a build in dist/ is more than a user should download.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { BUILDS, fileNameOf } from './build/variants.mjs';
import { distDir } from './lib/paths.mjs';
import { main, progress, ScriptError } from './lib/process.mjs';

const MAX_GZIPPED_BYTES = 1_000_000;

await main(() => {
  for (const file of BUILDS.map(fileNameOf)) {
    const { length } = gzipSync(readFileSync(join(distDir, file)));
    progress(`${file} is ${length} bytes gzipped`);
    if (length > MAX_GZIPPED_BYTES) throw new ScriptError(`the limit is ${MAX_GZIPPED_BYTES}`);
  }
});
