// Formats the files that differ from main. Usage: npm run format [-- --all | FILE...]
import { parseArgs } from 'node:util';

import { formatCpp, formatWeb } from './check/formatting.mjs';
import { changedFiles, filesUnder } from './lib/git.mjs';
import { main } from './lib/process.mjs';
import { ensureNpmPackages } from './setup/npm-packages.mjs';

await main(async () => {
  const options = { all: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const named = values.all || positionals.length > 0;
  const files = await (named ? filesUnder(positionals) : changedFiles());
  await ensureNpmPackages();
  await formatCpp(files, { check: false });
  await formatWeb(files, { check: false });
});
