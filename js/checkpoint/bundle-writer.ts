// Writes the files of a checkpoint, whose bytes the core lays out.

import { checked, core } from '../wasm/module.js';
import type { NativeBundleWriter } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import { hasCode } from '../base/errors.js';
import { collect, type Folder, type WritableFolder } from '../files/folder.js';
import type { Files } from '../files/write.js';
import { dispose } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { BundleReader, shardName, type StoredTensor } from './bundle-reader.js';

const CHUNK_BYTES = 1 << 20;

/** How many shards the checkpoint there has; 0 if there is none that can be read. */
async function existingShards(folder: Folder, prefix: string): Promise<number> {
  try {
    const index = await collect((await folder.open(`${prefix}.index`)).chunks);
    using reader = new BundleReader(folder, prefix, index);
    return reader.shardSizes().length;
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND', 'DATA_LOSS', 'UNIMPLEMENTED')) return 0;
    throw error;
  }
}

/** Holds the values as they were when it was made. Only those on the GPU are copied. */
export class BundleWriter {
  readonly #native: NativeBundleWriter = checked(core().BundleWriter.create());
  readonly #pieces: { address: number; size: number }[] = [];
  readonly #complete: Promise<void>;
  #isDisposed = false;

  constructor(tensors: Iterable<readonly [string, StoredTensor]>) {
    const onGpu: [string, Tensor][] = [];
    try {
      for (const [name, stored] of tensors) {
        if (stored.value.device === 'cpu') this.#add(name, stored);
        else onGpu.push([name, stored.value]);
      }
    } catch (error) {
      this.#native.delete();
      throw error;
    }
    this.#complete = this.#addFromGpu(onGpu);
    // A failure counts when the writing starts.
    this.#complete.catch(() => undefined);
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    this.#native.delete();
  }

  async toFiles(prefix: string): Promise<Files> {
    await this.#complete;
    const size = this.#pieces.reduce((sum, piece) => sum + piece.size, 0);
    return new Map([
      [`${prefix}.index`, this.#index(1)],
      [shardName(prefix, 0, 1), await collect(this.#data(), size)],
    ]);
  }

  /**
   * At every moment the index there describes whole data files, the old or the new. So a data file
   * is never replaced while the index refers to it: the new one first takes over under the name of
   * a checkpoint with two shards. A data file that no index refers to goes before its successor is
   * written, so there are never more than two.
   */
  async writeTo(folder: WritableFolder, prefix: string): Promise<void> {
    await this.#complete;
    const index = `${prefix}.index`;
    const data = shardName(prefix, 0, 1);
    const numShards = await existingShards(folder, prefix);
    if (numShards === 1) {
      const interim = shardName(prefix, 0, 2);
      await folder.remove(interim);
      await folder.write(interim, this.#data());
      await folder.write(shardName(prefix, 1, 2), []);
      await folder.write(index, [this.#index(2)]);
      await folder.remove(data);
      await folder.copy(interim, data);
    } else {
      if (numShards > 1) await folder.remove(data);
      await folder.write(data, this.#data());
    }
    await folder.write(index, [this.#index(1)]);

    const parent = prefix.replace(/[^/]*$/, '');
    for (const name of (await folder.list(parent)).map((own) => parent + own)) {
      const isShard = name.replace(/\.data-\d{5}-of-\d{5}$/, '') === prefix && name !== prefix;
      if (isShard && name !== data) await folder.remove(name);
    }
  }

  #add(name: string, { value, opaqueEntry = new Uint8Array() }: StoredTensor): void {
    request().text(name).tensor(value).bytes(opaqueEntry);
    const reply = new Reply(this.#native.add());
    this.#pieces.push({ address: reply.number(), size: reply.number() });
  }

  /** Every read starts at once, and so gets the value of this moment. */
  async #addFromGpu(tensors: readonly [string, Tensor][]): Promise<void> {
    const reads = await Promise.allSettled(tensors.map(([, value]) => value.toCpu()));
    try {
      reads.forEach((read, index) => {
        if (read.status === 'rejected') throw read.reason;
        if (!this.#isDisposed) this.#add(tensors[index][0], { value: read.value });
      });
    } finally {
      dispose(reads);
    }
  }

  #index(numShards: number): Uint8Array<ArrayBuffer> {
    return new Reply(this.#native.index(numShards)).bytes();
  }

  /** Copied out, since the module's memory can move while a write is under way. */
  *#data(): Generator<Uint8Array> {
    const chunk = new Uint8Array(CHUNK_BYTES);
    let filled = 0;
    for (const { address, size } of this.#pieces) {
      for (let done = 0; done < size;) {
        const count = Math.min(size - done, CHUNK_BYTES - filled);
        chunk.set(core().HEAPU8.subarray(address + done, address + done + count), filled);
        done += count;
        filled = (filled + count) % CHUNK_BYTES;
        if (filled === 0) yield chunk;
      }
    }
    if (filled > 0) yield chunk.subarray(0, filled);
  }
}
