// Checks formatting, include layers, ESLint and clang-tidy. Usage: npm run lint [-- PATH...]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { clangTidy } from './check/clang-tidy.mjs';
import { formatCpp, formatWeb } from './check/formatting.mjs';
import { layerViolations } from './check/layers.mjs';
import { filesUnder } from './lib/git.mjs';
import { root } from './lib/paths.mjs';
import { ScriptError, main, progress, runNpmTool } from './lib/process.mjs';
import { ensureNpmPackages } from './setup/npm-packages.mjs';

function includeLayers(files) {
  const violations = files
    .filter((file) => /^src\/.*\.(cc|h)$/.test(file))
    .flatMap((file) => layerViolations(file, readFileSync(join(root, file), 'utf8')));
  if (violations.length > 0) throw new ScriptError(violations.join('\n'));
}

// A circle runs through several files, so all of js/ is read if any of it is asked for.
async function importLayers(files) {
  if (!files.some((file) => file.startsWith('js/'))) return;
  const { jsLayerViolations } = await import('./check/js-layers.mjs');
  const paths = (await filesUnder([join(root, 'js')])).filter((file) => file.endsWith('.ts'));
  const sources = new Map(paths.map((path) => [path, readFileSync(join(root, path), 'utf8')]));
  const violations = jsLayerViolations(sources);
  if (violations.length > 0) throw new ScriptError(violations.join('\n'));
}

async function eslint(files) {
  const sources = files.filter((file) => /\.[cm]?[jt]sx?$/.test(file));
  if (sources.length === 0) return;
  await runNpmTool('eslint', ['--max-warnings=0', '--no-warn-ignored', ...sources]);
}

const CHECKS = {
  'clang-format': (files) => formatCpp(files, { check: true }),
  prettier: (files) => formatWeb(files, { check: true }),
  layers: includeLayers,
  'js-layers': importLayers,
  eslint,
  'clang-tidy': clangTidy,
};

await main(async () => {
  const options = { skip: { type: 'string', multiple: true, default: [] } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const files = await filesUnder(positionals);
  await ensureNpmPackages();
  const failed = [];
  for (const [name, check] of Object.entries(CHECKS)) {
    if (values.skip.includes(name)) continue;
    try {
      await check(files);
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      progress(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new ScriptError(`lint failed: ${failed.join(', ')}`);
});
