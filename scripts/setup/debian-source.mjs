// Fetches the original tarball of a Debian source package through the system's own mirrors.
// Apt works in a private folder, so this needs no root and changes nothing on the system.
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { run } from '../lib/process.mjs';

const SYSTEM_APT = '/etc/apt';

/** Copies the system's repository lists into `folder`, with `deb` entries turned to `deb-src`. */
function writeSourceLists(folder) {
  const lists = readdirSync(SYSTEM_APT, { recursive: true }).filter((name) =>
    /^sources\.list(\.d\/.*\.(list|sources))?$/.test(name),
  );
  for (const name of lists) {
    const text = readFileSync(join(SYSTEM_APT, name), 'utf8')
      .replace(/^deb-src\s.*$/gm, '')
      .replace(/^deb\s/gm, 'deb-src ')
      .replace(/^Types:.*$/gm, 'Types: deb-src');
    writeFileSync(join(folder, name), text);
  }
}

export async function downloadDebianSource(packageName) {
  const folder = mkdtempSync(join(tmpdir(), 'tensorloom-apt-'));
  const options = [
    `-oDir::Etc::SourceList=${folder}/sources.list`,
    `-oDir::Etc::SourceParts=${folder}/sources.list.d`,
    `-oDir::State::Lists=${folder}/lists`,
    `-oDir::Cache=${folder}/cache`,
  ];
  const apt = (...args) => run('apt-get', [...options, ...args], { quiet: true, cwd: folder });
  try {
    for (const name of ['sources.list.d', 'lists/partial', 'cache']) {
      mkdirSync(join(folder, name), { recursive: true });
    }
    writeSourceLists(folder);
    // Third-party repositories without sources make the update fail; `source` has the last word.
    await apt('update').catch(() => {});
    await apt('source', '--download-only', '--tar-only', '--only-source', packageName);
    const tarball = readdirSync(folder).find((name) => /\.orig\.tar\.[a-z0-9]+$/.test(name));
    if (!tarball) throw new Error('it has no original tarball');
    return readFileSync(join(folder, tarball));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
