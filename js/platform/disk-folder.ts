// Files on disk, in Node.

import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

import {
  noSuchFile,
  type Chunks,
  type OpenFile,
  type Place,
  type WritableFolder,
} from '../files/folder.js';

const CHUNK_BYTES = 1 << 20;
const UNFINISHED = /\.[0-9a-f-]{36}\.unfinished$/;

function ignoreAbsence(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
  throw error;
}

async function* readChunks(path: string, size: number): AsyncGenerator<Uint8Array> {
  const file = await fs.open(path);
  try {
    const buffer = new Uint8Array(Math.min(size, CHUNK_BYTES));
    for (let left = size; left > 0;) {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
      if (bytesRead === 0) return;
      left -= bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

async function writeDurably(path: string, chunks: Chunks): Promise<void> {
  const file = await fs.open(path, 'wx');
  try {
    await fs.writeFile(file, chunks);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Has `fill` make the file under another name, and then renames it. */
async function replaceFile(path: string, fill: (draft: string) => Promise<void>): Promise<void> {
  const parent = dirname(path);
  await fs.mkdir(parent, { recursive: true });
  // What a killed process left behind.
  for (const name of await fs.readdir(parent)) {
    const isDraft = UNFINISHED.test(name) && name.replace(UNFINISHED, '') === basename(path);
    if (isDraft) await fs.rm(join(parent, name), { force: true });
  }
  const draft = `${path}.${randomUUID()}.unfinished`;
  try {
    await fill(draft);
    await fs.rename(draft, path);
  } finally {
    await fs.rm(draft, { force: true });
  }
}

class DiskFolder implements WritableFolder {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  describe(name: string): string {
    return join(this.#root, name);
  }

  async open(name: string): Promise<OpenFile> {
    const path = this.describe(name);
    const stats = await fs.stat(path).catch(ignoreAbsence);
    if (!stats?.isFile()) throw noSuchFile(path);
    return { size: stats.size, chunks: readChunks(path, stats.size) };
  }

  /** Links are left out, so that copying a folder takes nothing from outside it. */
  async list(subfolder: string): Promise<string[]> {
    const path = this.describe(subfolder);
    const entries = (await fs.readdir(path, { withFileTypes: true }).catch(ignoreAbsence)) ?? [];
    return entries
      .filter((entry) => entry.isDirectory() || (entry.isFile() && !UNFINISHED.test(entry.name)))
      .map((entry) => (entry.isFile() ? entry.name : `${entry.name}/`));
  }

  write(name: string, chunks: Chunks): Promise<void> {
    return replaceFile(this.describe(name), (draft) => writeDurably(draft, chunks));
  }

  copy(from: string, to: string): Promise<void> {
    return replaceFile(this.describe(to), (draft) =>
      // Some file systems have no links.
      fs
        .link(this.describe(from), draft)
        .catch(async () => writeDurably(draft, (await this.open(from)).chunks)),
    );
  }

  async remove(name: string): Promise<void> {
    await fs.unlink(this.describe(name)).catch(ignoreAbsence);
  }
}

/** What a path or a `file:` URL stands for, or `undefined` for any other URL. */
export async function placeOnDisk(
  location: string,
  { isFolder = false } = {},
): Promise<Place<WritableFolder> | undefined> {
  if (/^(https?|data|blob):/i.test(location)) return undefined;
  const given = /^file:/i.test(location) ? fileURLToPath(location) : location;
  const path = resolve(given);
  if (
    isFolder ||
    /[/\\]$/.test(given) ||
    (await fs.stat(path).catch(ignoreAbsence))?.isDirectory()
  ) {
    return { folder: new DiskFolder(path) };
  }
  return { folder: new DiskFolder(dirname(path)), name: basename(path) };
}
