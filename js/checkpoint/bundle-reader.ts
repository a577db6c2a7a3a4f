// Feeds the files of a checkpoint to the core, which knows their format.

import { checked, core } from '../wasm/module.js';
import type { NativeBundleReader } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import type { Folder } from '../files/folder.js';
import { inFile, type Transfer } from '../files/transfer.js';
import type { Tensor } from '../values/tensor.js';

/** A tensor that a checkpoint holds. */
export interface CheckpointEntry {
  name: string;
  dtype: DType;
  shape: number[];
}

export interface StoredTensor {
  readonly value: Tensor;
  /** For a dtype that cannot be read, what writing it back needs. `value` is then its bytes. */
  readonly opaqueEntry?: Uint8Array;
}

export type StoredTensors = Map<string, StoredTensor>;

// Small enough for the core to keep its request buffer between calls.
const PIECE_BYTES = 1 << 18;

export function shardName(prefix: string, shard: number, numShards: number): string {
  const padded = (number: number) => String(number).padStart(5, '0');
  return `${prefix}.data-${padded(shard)}-of-${padded(numShards)}`;
}

export function disposeStored(tensors: StoredTensors | undefined): void {
  for (const { value } of tensors?.values() ?? []) value.dispose();
}

export class BundleReader {
  readonly #folder: Folder;
  readonly #prefix: string;
  readonly #native: NativeBundleReader;

  constructor(folder: Folder, prefix: string, index: Uint8Array) {
    this.#folder = folder;
    this.#prefix = prefix;
    request().bytes(index);
    this.#native = inFile(folder.describe(`${prefix}.index`), () =>
      checked(core().BundleReader.create()),
    );
  }

  [Symbol.dispose](): void {
    this.#native.delete();
  }

  entries(): CheckpointEntry[] {
    const reply = new Reply(this.#native.entries());
    return reply.list(() => ({
      name: reply.text(),
      dtype: reply.dtype(),
      shape: reply.shape() as number[],
    }));
  }

  /** How many bytes of each shard are needed. */
  shardSizes(): number[] {
    const reply = new Reply(this.#native.shardSizes());
    return reply.list(() => reply.number());
  }

  /** The named tensors, or all. Call it once. */
  async read(transfer: Transfer, names?: readonly string[]): Promise<StoredTensors> {
    const where = `The checkpoint ${this.#folder.describe(this.#prefix)}`;
    if (names) {
      const writer = request().number(names.length);
      for (const name of names) writer.text(name);
      inFile(where, () => checked(this.#native.select()));
    }
    await this.#readShards(transfer);
    const reply = inFile(where, () => new Reply(this.#native.finish()));
    return new Map(
      reply.list(() => {
        const [name, value, entry] = [reply.text(), reply.tensor(), reply.bytes()];
        return [name, { value, opaqueEntry: entry.length > 0 ? entry : undefined }];
      }),
    );
  }

  async #readShards(transfer: Transfer): Promise<void> {
    const shards = this.shardSizes()
      .map((size, id, all) => ({
        id,
        size,
        name: shardName(this.#prefix, id, all.length),
        read: 0,
      }))
      .filter(({ size }) => size > 0);
    for (const { size } of shards) transfer.expect(size);
    const names = shards.map(({ name }) => name);
    for await (const [chunk, index] of transfer.stream(this.#folder, names)) {
      shards[index].read += chunk.length;
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        request().bytes(chunk.subarray(start, start + PIECE_BYTES));
        checked(this.#native.append(shards[index].id));
      }
    }
    for (const { name, size, read } of shards) {
      if (read >= size) continue;
      const where = this.#folder.describe(name);
      throw new OpError(
        'DATA_LOSS',
        `${where} is cut off: it has ${read} bytes, but needs ${size}`,
      );
    }
  }
}
