// Files on disk, in Node.

import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

import { invalidArgument, OpError } from '../base/errors.js';
import {
  noSuchFile,
  type Chunks,
  type Folder,
  type OpenFile,
  type Place,
  type WritableFolder,
} from '../files/folder.js';
import { mayBeHeldOpen, whenReleased } from './when-released.js';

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

async function makeFolder(path: string): Promise<void> {
  await fs.mkdir(path, { recursive: true }).catch(async (error: NodeJS.ErrnoException) => {
    // Windows says so of a drive's root.
    const stats = error.code === 'EPERM' && (await fs.stat(path).catch(() => undefined));
    if (!stats || !stats.isDirectory()) throw error;
  });
}

/** One that is held open stays, unlisted, until the next save. */
function discardDraft(path: string): Promise<void> {
  return fs.rm(path, { force: true }).catch((error: unknown) => {
    if (!mayBeHeldOpen(error)) throw error;
  });
}

/** Has `fill` make the file under another name, and then renames it. */
async function replaceFile(path: string, fill: (draft: string) => Promise<void>): Promise<void> {
  const parent = dirname(path);
  await makeFolder(parent);
  // What a killed process left behind.
  for (const name of await fs.readdir(parent)) {
    const isDraft = UNFINISHED.test(name) && name.replace(UNFINISHED, '') === basename(path);
    if (isDraft) await discardDraft(join(parent, name));
  }
  const draft = `${path}.${randomUUID()}.unfinished`;
  try {
    await fill(draft);
    await whenReleased(() => fs.rename(draft, path)).catch((cause: NodeJS.ErrnoException) => {
      if (cause.code !== 'ENOENT') throw cause;
      throw new OpError('ABORTED', `Another process has started to write ${path}`, { cause });
    });
  } finally {
    await discardDraft(draft);
  }
}

class DiskFolder implements WritableFolder {
  readonly inParent: Required<Place> | undefined;
  readonly #root: string;

  constructor(root: string, inParent?: Required<Place>) {
    this.#root = root;
    this.inParent = inParent;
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

  /** A link is listed as what it leads to, unless that is nothing or the way back. */
  async list(subfolder: string): Promise<string[]> {
    const path = this.describe(subfolder);
    const entries = (await fs.readdir(path, { withFileTypes: true }).catch(ignoreAbsence)) ?? [];
    const names: string[] = [];
    for (const entry of entries) {
      const target = entry.isSymbolicLink() ? await this.#follow(subfolder, entry.name) : entry;
      if (target?.isDirectory()) names.push(`${entry.name}/`);
      else if (target?.isFile() && !UNFINISHED.test(entry.name)) names.push(entry.name);
    }
    return names;
  }

  async enter(subfolder: string): Promise<Folder> {
    return new DiskFolder(resolve(this.#root, subfolder));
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
    await whenReleased(() => fs.unlink(this.describe(name))).catch(ignoreAbsence);
  }

  async removeFolder(subfolder: string): Promise<void> {
    const path = resolve(this.#root, subfolder);
    await whenReleased(() => fs.rm(path, { recursive: true, force: true }));
  }

  async isSameAs(other: Folder): Promise<boolean> {
    if (!(other instanceof DiskFolder)) return false;
    const real = (root: string) => fs.realpath(root).catch(() => root);
    return (await real(this.#root)) === (await real(other.#root));
  }

  async #follow(subfolder: string, link: string): Promise<Stats | undefined> {
    const path = this.describe(subfolder + link);
    // Someone else's link beside a checkpoint must not stop it from being saved.
    const target = await fs.stat(path).catch(() => undefined);
    if (!target?.isDirectory()) return target;
    const realFolder = async (folder: string) => join(await fs.realpath(folder), sep);
    const reached = await realFolder(path);
    const parts = subfolder.split('/');
    for (let depth = 0; depth < parts.length; depth++) {
      const passed = await realFolder(join(this.#root, ...parts.slice(0, depth)));
      if (passed.startsWith(reached)) return undefined;
    }
    return target;
  }
}

/** One letter is a drive, and one slash is what `path.join` leaves of two. */
function refuseOtherFileSystem(path: string): void {
  const scheme = /^([a-z][a-z\d+.-]+):[/\\]/i.exec(path)?.[1];
  if (!scheme) return;
  throw invalidArgument(
    `Cannot read or write ${scheme}:// locations. Use a local path, and copy the files with that ` +
      "service's own tool; to read, an https:// URL works too",
  );
}

function pathOfUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    // Not as the cause, which may hold the whole URL.
    throw invalidArgument(`The file: URL is no local path. ${(error as Error).message}`);
  }
}

/** What a path or a `file:` URL stands for, or `undefined` for a URL that can be fetched. */
export async function placeOnDisk(
  location: string,
  { isFolder = false } = {},
): Promise<Place<WritableFolder> | undefined> {
  if (/^(https?|data|blob):/i.test(location)) return undefined;
  const given = /^file:/i.test(location) ? pathOfUrl(location) : location;
  refuseOtherFileSystem(given);
  const path = resolve(given);
  if (isFolder || /(^|[/\\])\.{0,2}$/.test(given)) return { folder: new DiskFolder(path) };
  const inParent = { folder: new DiskFolder(dirname(path)), name: basename(path) };
  const stats = await fs.stat(path).catch(ignoreAbsence);
  return stats?.isDirectory() ? { folder: new DiskFolder(path, inParent) } : inParent;
}
