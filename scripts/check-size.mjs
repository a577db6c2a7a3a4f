// Fails if a release build in dist/ is more than a user should download. Sizes are gzipped bytes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { pageScriptBytes } from './build/page-size.mjs';
import { BUILDS, fileNameOf, PART_STEMS, STEMS } from './build/variants.mjs';
import { distDir } from './lib/paths.mjs';
import { main, progress, ScriptError } from './lib/process.mjs';

const BUDGETS = { full: 970_000, litePage: 400_000, litePart: 110_000 };

await main(async () => {
  const script = await pageScriptBytes('tensorloom/lite');
  const sizes = BUILDS.flatMap((build) => {
    const measure = (stem, budget, extra = 0) => {
      const file = fileNameOf(build, stem);
      const bytes = gzipSync(readFileSync(join(distDir, file))).length + extra;
      return { what: extra ? `${file} with ${extra} of JavaScript` : file, bytes, budget };
    };
    return [
      measure(STEMS.full, BUDGETS.full),
      measure(STEMS.lite, BUDGETS.litePage, script),
      ...Object.values(PART_STEMS).map((stem) => measure(stem, BUDGETS.litePart)),
    ];
  });
  for (const { what, bytes, budget } of sizes) progress(`${what}: ${bytes} of ${budget}`);
  const over = sizes.filter(({ bytes, budget }) => bytes > budget).map(({ what }) => what);
  if (over.length > 0) throw new ScriptError(`over budget: ${over.join('; ')}`);
});
