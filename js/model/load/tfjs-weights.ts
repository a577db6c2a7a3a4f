// Reads the weights that a TensorFlow.js model's manifest lists.

import type { DType } from '../../base/dtype.js';
import { invalidArgument, OpError } from '../../base/errors.js';
import type { Folder } from '../../files/folder.js';
import { ManifestFolder } from '../../files/manifest-folder.js';
import type { Transfer } from '../../files/transfer.js';
import { checkShape, countElements } from '../../base/shape.js';
import { collect } from '../../values/lifetime.js';
import { Tensor } from '../../values/tensor.js';

export interface WeightSpec {
  name: string;
  /** A layers model lists its optimizer's weights too. */
  group?: 'model' | 'optimizer';
  shape: number[];
  dtype: DType;
  quantization?: { dtype: DType; scale?: number | bigint; min?: number | bigint };
}

/** Its weights lie one after the other in its files, which can end anywhere. */
interface WeightGroup {
  paths: string[];
  weights: WeightSpec[];
}

const WIDTHS: Partial<Record<DType, number>> = {
  bool: 1,
  uint8: 1,
  uint16: 2,
  float16: 2,
  float32: 4,
  int32: 4,
  complex64: 8,
  // Each string starts with its length.
  string: 4,
};

// Large whole numbers, such as a mask's -1e18, are parsed as bigints.
const isFiniteNumber = (value: unknown) => typeof value === 'bigint' || Number.isFinite(value);

const storedType = (spec: WeightSpec) => spec.quantization?.dtype ?? spec.dtype;
const storedSize = (spec: WeightSpec) => countElements(spec.shape) * WIDTHS[storedType(spec)]!;

function checkGroup(group: WeightGroup): WeightGroup {
  const { paths, weights } = group ?? {};
  if (
    !Array.isArray(weights) ||
    !Array.isArray(paths) ||
    paths.some((path) => typeof path !== 'string')
  ) {
    throw invalidArgument('Each group of the weightsManifest must have paths and weights');
  }
  for (const spec of weights) {
    checkShape(spec?.shape, `The shape of the weight '${spec?.name}'`);
    if (!Object.hasOwn(WIDTHS, storedType(spec))) {
      throw invalidArgument(
        `The weight '${spec.name}' has the unknown dtype '${storedType(spec)}'`,
      );
    }
    const { dtype, scale, min } = spec.quantization ?? {};
    if (
      dtype &&
      dtype !== 'float16' &&
      !(/^uint/.test(dtype) && isFiniteNumber(scale) && isFiniteNumber(min))
    ) {
      throw invalidArgument(`The quantized weight '${spec.name}' needs a scale and a min`);
    }
  }
  return { paths, weights };
}

export function checkManifest(manifest: unknown): WeightGroup[] {
  if (!Array.isArray(manifest)) throw invalidArgument('The weightsManifest must be an array');
  return manifest.map(checkGroup);
}

/** Hands out a group's bytes in the amounts asked for. */
class GroupReader {
  readonly #chunks: AsyncGenerator<[Uint8Array, number]>;
  #chunk: Uint8Array = new Uint8Array();
  #scratch = new Uint8Array();
  /** The size of each file so far. */
  readonly sizes: number[];

  constructor(chunks: AsyncGenerator<[Uint8Array, number]>, numFiles: number) {
    this.#chunks = chunks;
    this.sizes = new Array<number>(numFiles).fill(0);
  }

  /** Aligned, and valid until the next call. `undefined` if the files end first. */
  async take(size: number): Promise<Uint8Array<ArrayBuffer> | undefined> {
    if (size > this.#scratch.length) this.#scratch = allocate(size);
    for (let filled = 0; filled < size;) {
      if (this.#chunk.length === 0 && !(await this.#advance())) return undefined;
      const part = this.#chunk.subarray(0, size - filled);
      this.#scratch.set(part, filled);
      this.#chunk = this.#chunk.subarray(part.length);
      filled += part.length;
    }
    return this.#scratch.subarray(0, size);
  }

  /** Whether every byte has been taken. */
  async isAtEnd(): Promise<boolean> {
    while (this.#chunk.length === 0) if (!(await this.#advance())) return true;
    return false;
  }

  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }

  async #advance(): Promise<boolean> {
    const next = await this.#chunks.next();
    if (next.done) return false;
    this.#chunk = next.value[0];
    this.sizes[next.value[1]] += this.#chunk.length;
    return true;
  }
}

function allocate(size: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(size);
  } catch (cause) {
    throw new OpError('RESOURCE_EXHAUSTED', `Cannot allocate ${size} bytes for a weight`, {
      cause,
    });
  }
}

function dequantize({ buffer }: Uint8Array, spec: WeightSpec): Tensor {
  const { dtype } = spec.quantization!;
  const [scale, min] = [Number(spec.quantization!.scale), Number(spec.quantization!.min)];
  const count = countElements(spec.shape);
  const levels =
    dtype === 'uint8' ? new Uint8Array(buffer, 0, count) : new Uint16Array(buffer, 0, count);
  const isWhole = spec.dtype === 'int32';
  const values = isWhole ? new Int32Array(count) : new Float32Array(count);
  for (let i = 0; i < count; i++) {
    const value = levels[i] * scale + min;
    values[i] = isWhole ? Math.round(value) : value;
  }
  return Tensor.fromBytes(new Uint8Array(values.buffer), { dtype: isWhole ? 'int32' : 'float32' });
}

/** A vector, which may be narrower than the node that it is for. */
async function readWeight(reader: GroupReader, spec: WeightSpec): Promise<Tensor | undefined> {
  const dtype = storedType(spec);
  if (dtype !== 'string') {
    const bytes = await reader.take(storedSize(spec));
    if (!bytes) return undefined;
    // Left to the collector, it would be spilled while the later ones are read.
    return collect(() =>
      spec.quantization && dtype !== 'float16'
        ? dequantize(bytes, spec)
        : Tensor.fromBytes(bytes, { dtype }),
    )[0];
  }
  const strings: Uint8Array[] = [];
  for (let left = countElements(spec.shape); left > 0; left--) {
    const length = await reader.take(4);
    const text = length && (await reader.take(new DataView(length.buffer).getUint32(0, true)));
    if (!text) return undefined;
    strings.push(text.slice());
  }
  return Tensor.fromBytes(strings, { dtype });
}

/** Adds each weight to `into`, whose owner disposes them even if this fails. */
export async function readWeights(
  manifest: unknown,
  modelFolder: Folder,
  transfer: Transfer,
  into: Map<string, Tensor>,
): Promise<void> {
  const groups = checkManifest(manifest);
  const folder = new ManifestFolder(
    modelFolder,
    groups.flatMap(({ paths }) => paths),
  );
  for (const spec of groups.flatMap(({ weights }) => weights)) transfer.expect(storedSize(spec));
  for (const { paths, weights } of groups) {
    const reader = new GroupReader(transfer.stream(folder, paths), paths.length);
    try {
      for (const spec of weights) {
        const weight = await readWeight(reader, spec);
        if (!weight) throw cutOff(folder, paths, reader.sizes, spec);
        into.get(spec.name)?.dispose();
        into.set(spec.name, weight);
      }
      if (weights.length > 0 && !(await reader.isAtEnd())) throw tooLong(folder, paths);
    } finally {
      await reader.close();
    }
  }
}

function tooLong(folder: Folder, paths: string[]): OpError {
  const others = paths.length > 1 ? ', or a file before it in its group,' : '';
  return new OpError(
    'DATA_LOSS',
    `${folder.describe(paths.at(-1)!)}${others} has more bytes than the weights that model.json ` +
      "lists. Check that it is this model's file, and not another's or an error message",
  );
}

function cutOff(folder: Folder, paths: string[], sizes: number[], spec: WeightSpec): OpError {
  // The converter makes all files but the last the same size.
  const largest = sizes.reduce((a, b) => Math.max(a, b), 0);
  const suspect = paths[sizes.findIndex((size) => size < largest)] ?? paths.at(-1) ?? '';
  return new OpError(
    'DATA_LOSS',
    `${folder.describe(suspect)} is cut off: the data ends within the weight '${spec.name}'`,
  );
}
