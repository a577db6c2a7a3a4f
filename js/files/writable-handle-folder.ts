// A folder of a browser's file system, for saving.

import type { Chunks, Folder, WritableFolder } from './folder.js';
import { HandleFolder, ignoreAbsence } from './handle-folder.js';
import { clearLeftovers, replaceFile, requireWritable } from './handle-writing.js';

export class WritableHandleFolder extends HandleFolder implements WritableFolder {
  /** Throws, before anything is touched, if this browser cannot write here. */
  constructor(root: FileSystemDirectoryHandle) {
    super(root);
    // A library's handles have their own methods.
    const isNative = Object.prototype.toString.call(root) === '[object FileSystemDirectoryHandle]';
    if (isNative && globalThis.FileSystemFileHandle)
      requireWritable(FileSystemFileHandle.prototype);
  }

  async write(name: string, chunks: Chunks): Promise<void> {
    await replaceFile(...(await this.resolve(name, { create: true })), chunks);
  }

  async copy(from: string, to: string): Promise<void> {
    await this.write(to, (await this.open(from)).chunks);
  }

  remove(name: string): Promise<void> {
    return this.#removeEntry(name).catch(ignoreAbsence);
  }

  removeFolder(subfolder: string): Promise<void> {
    return this.#removeEntry(subfolder.slice(0, -1), { recursive: true }).catch(ignoreAbsence);
  }

  async isSameAs(other: Folder): Promise<boolean> {
    return other instanceof HandleFolder && this.root.isSameEntry(other.root);
  }

  async #removeEntry(name: string, options?: FileSystemRemoveOptions): Promise<void> {
    const [parent, own] = await this.resolve(name);
    await clearLeftovers(parent, own);
    await parent.removeEntry(own, options);
  }
}
