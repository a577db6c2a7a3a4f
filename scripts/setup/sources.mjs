// Libraries that are compiled from source: downloaded once, verified and unpacked into the cache.
import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { cacheDir } from '../lib/paths.mjs';
import { ScriptError, progress, run } from '../lib/process.mjs';
import { downloadDebianSource } from './debian-source.mjs';
import { installOnce } from './install-once.mjs';

// CMake receives each folder as TENSORLOOM_<NAME>_SOURCE. `debian` names the source package whose
// original tarball stands in when `url` cannot be reached; it has its own `sha256` if it differs.
const SOURCES = [
  {
    name: 'protobuf',
    version: '3.21.12',
    url: 'https://github.com/protocolbuffers/protobuf/archive/refs/tags/v3.21.12.tar.gz',
    sha256: '930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53',
    debian: { package: 'protobuf' },
  },
];

const DOWNLOAD_TIMEOUT_MS = 300_000;

async function downloadUpstream(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

function originsOf({ url, sha256, debian }) {
  return [
    { label: url, sha256, download: () => downloadUpstream(url) },
    {
      label: `the Debian source package ${debian.package}`,
      sha256: debian.sha256 ?? sha256,
      download: () => downloadDebianSource(debian.package),
    },
  ];
}

/** Returns the bytes from the first of `origins` that delivers them with the pinned hash. */
export async function downloadVerified(name, origins) {
  const failures = [];
  for (const origin of origins) {
    progress(`downloading ${name} from ${origin.label}`);
    try {
      const archive = await origin.download();
      const actual = createHash('sha256').update(archive).digest('hex');
      if (actual === origin.sha256) return archive;
      failures.push(`${origin.label}: its SHA-256 is ${actual}, not ${origin.sha256}`);
    } catch (error) {
      failures.push(`${origin.label}: ${error.cause?.message ?? error.message}`);
    }
  }
  throw new ScriptError(`cannot download ${name}:\n  ${failures.join('\n  ')}`);
}

async function install(source, folder) {
  const bytes = await downloadVerified(`${source.name} ${source.version}`, originsOf(source));
  const archive = join(folder, 'download.tar');
  mkdirSync(folder);
  writeFileSync(archive, bytes);
  await run('tar', ['-xf', archive, '-C', folder, '--strip-components=1', '--no-same-owner']);
  rmSync(archive);
}

/** Returns the folder of every source dependency, keyed by its name. */
export async function ensureSources() {
  const folders = {};
  for (const source of SOURCES) {
    const folder = join(cacheDir, 'sources', `${source.name}-${source.version}`);
    await installOnce(folder, () => install(source, folder));
    folders[source.name] = folder;
  }
  return folders;
}
