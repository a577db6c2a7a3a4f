// Feeds the files of a checkpoint to the core, which knows their format.

import { checked, core } from '../wasm/module.js';
import type { NativeBundleReader } from '../wasm/native.js';
import { Reply, request } from '../values/wire.js';
import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import type { Folder } from '../files/folder.js';
import { inFile } from '../files/file-errors.js';
import type { Transfer } from '../files/transfer.js';
import type { Tensor } from '../values/tensor.js';
import { StoredElements } from './staged-elements.js';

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

/** Where a tensor's bytes are in its shard. */
interface StagedRange {
  readonly start: number;
  readonly end: number;
  readonly elements: StoredElements;
}

// Small enough for the core to keep its request buffer between calls.
const PIECE_BYTES = 1 << 18;

export function shardName(prefix: string, shard: number, numShards: number): string {
  const padded = (number: number) => String(number).padStart(5, '0');
  return `${prefix}.data-${padded(shard)}-of-${padded(numShards)}`;
}

export function disposeStored(tensors: StoredTensors | undefined): void {
  for (const { value } of tensors?.values() ?? []) value.dispose();
}

function writeNames(names: readonly string[]): void {
  const writer = request().number(names.length);
  for (const name of names) writer.text(name);
}

export class BundleReader {
  readonly #folder: Folder;
  readonly #prefix: string;
  readonly #native: NativeBundleReader;
  // By shard, those that are yet to be read, the next one last.
  readonly #staged: (StagedRange[] | undefined)[] = [];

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

  /** Forgets all other tensors. */
  select(names: readonly string[]): void {
    writeNames(names);
    this.#within(() => checked(this.#native.select()));
  }

  /**
   * After `select`: has `read` put these tensors outside the core, and leave them out of its result.
   * Only those whose bytes are simply their elements are returned. They are valid once `read` succeeds.
   */
  stage(entries: readonly CheckpointEntry[]): Map<string, StoredElements> {
    writeNames(entries.map(({ name }) => name));
    const reply = new Reply(this.#native.leaveToCaller());
    const staged = new Map<string, StoredElements>();
    for (const { name, dtype, shape } of entries) {
      const shard = reply.number();
      if (shard < 0) continue;
      const [start, size] = [reply.number(), reply.number()];
      const elements = new StoredElements(dtype, shape);
      staged.set(name, elements);
      if (size > 0) (this.#staged[shard] ??= []).push({ start, end: start + size, elements });
    }
    for (const ranges of this.#staged) ranges?.sort((a, b) => b.start - a.start);
    return staged;
  }

  /** Call it once. */
  async read(transfer: Transfer): Promise<StoredTensors> {
    await this.#readShards(transfer);
    const reply = this.#within(() => new Reply(this.#native.finish()));
    return new Map(
      reply.list(() => {
        const [name, value, entry] = [reply.text(), reply.tensor(), reply.bytes()];
        return [name, { value, opaqueEntry: entry.length > 0 ? entry : undefined }];
      }),
    );
  }

  #within<T>(step: () => T): T {
    return inFile(`The checkpoint ${this.#folder.describe(this.#prefix)}`, step);
  }

  #keepStaged(shard: number, position: number, piece: Uint8Array): void {
    const ranges = this.#staged[shard] ?? [];
    const pieceEnd = position + piece.length;
    while (ranges.length > 0) {
      const { start, end, elements } = ranges.at(-1)!;
      if (start >= pieceEnd) return;
      elements.append(piece.subarray(Math.max(start - position, 0), end - position));
      if (end > pieceEnd) return;
      ranges.pop();
    }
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
      const shard = shards[index];
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        const piece = chunk.subarray(start, start + PIECE_BYTES);
        request().bytes(piece);
        checked(this.#native.append(shard.id));
        this.#keepStaged(shard.id, shard.read, piece);
        shard.read += piece.length;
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
