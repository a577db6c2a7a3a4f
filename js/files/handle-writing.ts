// Replaces one file of a browser's file system in one step, with whatever that browser has.

import { OpError } from '../base/errors.js';
import type { Chunks } from './folder.js';
import { DRAFT, ignoreAbsence, SUCCESSOR, SWAP } from './handle-folder.js';

/** Before Safari 16.4, `flush` and `close` return promises. */
interface SyncAccessHandle {
  write(bytes: Uint8Array, options: { at: number }): number;
  flush(): unknown;
  close(): unknown;
}

/** What a worker has in the origin-private file system. */
interface PrivateFile extends FileSystemFileHandle {
  createSyncAccessHandle(): Promise<SyncAccessHandle>;
  move(parent: FileSystemDirectoryHandle, name: string): Promise<void>;
}

const cannotWrite = (instead: string) =>
  new OpError(
    'UNIMPLEMENTED',
    'This browser has no FileSystemFileHandle.createWritable, like Safari before version 26. ' +
      `${instead}, or leave the destination out to get the bytes`,
  );

/** Throws unless there is a way to write. `file` may be the prototype of all handles. */
export function requireWritable(file: object): void {
  const { createWritable, createSyncAccessHandle, move } = file as Partial<PrivateFile>;
  if (createWritable || (createSyncAccessHandle && move)) return;
  throw cannotWrite('Save from a Web Worker, which has createSyncAccessHandle and move');
}

export function isFileHandle(value: unknown): value is FileSystemFileHandle {
  const { getFile, createWritable } = Object(value) as Partial<FileSystemFileHandle>;
  return typeof (getFile ?? createWritable) === 'function';
}

/** The browser writes to a copy, which replaces the file when it is closed. */
export async function replaceContents(file: FileSystemFileHandle, chunks: Chunks): Promise<void> {
  if (!file.createWritable) throw cannotWrite("Save to the folder's handle from a Web Worker");
  const stream = await file.createWritable();
  try {
    for await (const chunk of chunks) await stream.write(chunk as Uint8Array<ArrayBuffer>);
  } catch (error) {
    await stream.abort().catch(() => undefined);
    throw error;
  }
  await stream.close();
}

async function fill(file: PrivateFile, chunks: Chunks): Promise<void> {
  const access = await file.createSyncAccessHandle();
  try {
    let at = 0;
    for await (const chunk of chunks) {
      for (let done = 0, count; done < chunk.length; done += count, at += count) {
        count = access.write(chunk.subarray(done), { at });
        if (count > 0 && count <= chunk.length - done) continue;
        throw new DOMException('There is no room for the file', 'QuotaExceededError');
      }
    }
    await access.flush();
  } finally {
    await access.close();
  }
}

/** A sync access handle writes in place, so it gets a draft, which is then renamed. */
async function replaceByDraft(parent: FileSystemDirectoryHandle, name: string, chunks: Chunks) {
  const draft = (await parent.getFileHandle(name + DRAFT, { create: true })) as PrivateFile;
  try {
    requireWritable(draft);
    await fill(draft, chunks);
    await draft.move(parent, name).catch(async () => {
      // Some versions of Safari move nothing over a file.
      await draft.move(parent, name + SUCCESSOR);
      await parent.removeEntry(name);
      await draft.move(parent, name);
    });
  } catch (error) {
    await parent.removeEntry(name + DRAFT).catch(() => undefined);
    throw error;
  }
}

/** Frees the room that a page which died while writing the file has left taken. */
export async function clearLeftovers(parent: FileSystemDirectoryHandle, name: string) {
  for (const ending of [DRAFT, SWAP])
    await parent.removeEntry(name + ending).catch(() => undefined);
  const successor = await parent.getFileHandle(name + SUCCESSOR).catch(ignoreAbsence);
  if (!successor) return;
  if (await parent.getFileHandle(name).catch(ignoreAbsence))
    await parent.removeEntry(successor.name);
  else await (successor as PrivateFile).move(parent, name);
}

export async function replaceFile(parent: FileSystemDirectoryHandle, name: string, chunks: Chunks) {
  await clearLeftovers(parent, name);
  const existing = await parent.getFileHandle(name).catch(ignoreAbsence);
  const file = existing ?? (await parent.getFileHandle(name, { create: true }));
  try {
    if (typeof file.createWritable === 'function') await replaceContents(file, chunks);
    else await replaceByDraft(parent, name, chunks);
  } catch (error) {
    if (!existing) await parent.removeEntry(name).catch(() => undefined);
    throw error;
  }
}
