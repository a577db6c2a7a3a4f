// Tells whether dist/ is what a build would write. If so the build leaves it alone, which is
// quicker, and lets commands that each start with a build run side by side.
import { statSync } from 'node:fs';
import { join } from 'node:path';

import { hasText, listFiles, writeText } from '../lib/files.mjs';
import { root } from '../lib/paths.mjs';

const RECORD = join(root, 'build', 'last-build.txt');

function describe(files) {
  const lines = files.flatMap((file) => {
    const stats = statSync(join(root, file), { throwIfNoEntry: false });
    return stats?.isFile() ? `${file} ${stats.size} ${stats.mtimeMs}\n` : [];
  });
  return lines.join('');
}

/** Call it before building, so that a file that changes meanwhile is built again. */
export function describeSources() {
  return describe([
    ...listFiles('js', /^(?!generated\/)/),
    ...listFiles('proto', /./),
    ...listFiles('scripts', /\.mjs$/),
    ...listFiles('src', /(?<!\.cc|\.h)$/),
    ...listFiles('.', /\.json$/, { recursive: false }),
    'node_modules/.package-lock.json',
  ]);
}

function recordOf(sources, types) {
  const outputs = describe([...listFiles('dist', /./), ...listFiles('js/generated', /./)]);
  return `types: ${types}\n${sources}${outputs}`;
}

export function isUpToDate(sources, { types }) {
  return [true, types].some((hasTypes) => hasText(RECORD, recordOf(sources, hasTypes)));
}

export function recordBuild(sources, { types }) {
  writeText(RECORD, recordOf(sources, types));
}
