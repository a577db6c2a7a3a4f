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
export const SOURCES = [
  {
    name: 'protobuf',
    version: '3.21.12',
    url: 'https://github.com/protocolbuffers/protobuf/archive/refs/tags/v3.21.12.tar.gz',
    sha256: '930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53',
    debian: { package: 'protobuf' },
  },
  {
    name: 're2',
    version: '2022-06-01',
    url: 'https://github.com/google/re2/archive/refs/tags/2022-06-01.tar.gz',
    sha256: 'f89c61410a072e5cbcf8c27e3a778da7d6fd2f2b5b1445cd4f4508bee946ab0f',
    debian: {
      package: 're2',
      sha256: '3bc61251da3b0b97be40a8a127818c517c62516e4eda11fc901d29496663df54',
    },
  },
  {
    name: 'farmhash',
    version: '0d859a8',
    url: 'https://github.com/google/farmhash/archive/0d859a811870d10f53a594927d0d0b97573ad06d.tar.gz',
    sha256: '18392cf0736e1d62ecbb8d695c31496b6507859e8c75541d7ad0ba092dc52115',
    debian: {
      package: 'farmhash',
      sha256: 'e2fc97337d22a598d1b35697c20a9a9c638abccff2793e2cab12d01eec5bc496',
    },
  },
  {
    // Only its SipHash header is used. Debian's archive is of another commit, 9490b14.
    name: 'highwayhash',
    version: 'c13d285',
    url: 'https://github.com/google/highwayhash/archive/c13d28517a4db259d738ea4886b1f00352a3cc33.tar.gz',
    sha256: 'c0e2b9931fbcce3bfbcd7999c3c114f404ac0f8b89775a5bbccbcaa501868e58',
    debian: {
      package: 'highwayhash',
      sha256: '00e76b3387fdb2941301fb1883b8f3d9f0f6cd74be2e3a3776f8dcfbb4564615',
    },
  },
  {
    name: 'libjpeg',
    version: '2.1.5',
    url: 'https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/2.1.5.tar.gz',
    sha256: '254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c',
    debian: { package: 'libjpeg-turbo' },
  },
  {
    name: 'libpng',
    version: '1.6.39',
    url: 'https://github.com/pnggroup/libpng/archive/refs/tags/v1.6.39.tar.gz',
    sha256: 'a00e9d2f2f664186e4202db9299397f851aea71b36a35e74910b8820e380d441',
    debian: { package: 'libpng1.6' },
  },
  {
    name: 'zlib',
    version: '1.2.13',
    url: 'https://github.com/madler/zlib/releases/download/v1.2.13/zlib-1.2.13.tar.gz',
    sha256: 'b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30',
    debian: {
      // The release's own: a mirror of the security updates may lack the original tarball.
      package: 'zlib/bookworm',
      sha256: '71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1',
    },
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
