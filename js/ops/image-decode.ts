// `tl.image.decode`: the pixels of a JPEG or PNG file.

import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { bytesPerElement, viewBytes } from '../base/typed-arrays.js';
import { tensorFromBytes } from '../values/tensor-encode.js';
import type { Tensor } from '../values/tensor.js';
import { decodePicture, REQUEST_BYTES } from '../wasm/image-decoder.js';
import { loadDecoder } from '../wasm/load-image-decoder.js';
import { requireOneOf } from './arguments.js';

/** The options of `decode`. */
export interface DecodeOptions {
  /** 1 for grey, 3 for RGB, 4 for RGBA. By default, or with 0, as many as the file has. */
  channels?: 0 | 1 | 3 | 4;
  /** By default `'uint8'`. The others keep all of a 16-bit file; `'float32'` runs from 0 to 1. */
  dtype?: 'uint8' | 'uint16' | 'float32';
  /** By default a photo is turned upright, as browsers show it. `'none'` is as TensorFlow reads it. */
  orientation?: 'from-image' | 'none';
  /** For JPEG. By default `'INTEGER_FAST'`, as in TensorFlow. The other is what browsers use. */
  dctMethod?: 'INTEGER_FAST' | 'INTEGER_ACCURATE';
}

// ImageTask, in src/ops/image/decode_request.h.
const PIXELS_AS_STORED = 3;
const PIXELS_UPRIGHT = 4;

/** Bytes are copied at once, so that the caller may reuse them while the decoder is awaited. */
async function readFile(source: unknown): Promise<Uint8Array> {
  const blob = source as Partial<Blob> | undefined;
  if (typeof blob?.arrayBuffer === 'function') {
    try {
      return new Uint8Array(await blob.arrayBuffer());
    } catch (cause) {
      throw new OpError('UNAVAILABLE', `Cannot read the picture: ${(cause as Error).message}`, {
        cause,
      });
    }
  }
  const bytes = viewBytes(source);
  if (bytes) return new Uint8Array(bytes);
  throw invalidArgument(
    `decode needs a file's bytes, as a Uint8Array, an ArrayBuffer or a Blob, but got ${describeValue(source)}`,
  );
}

/**
 * The pixels of a JPEG or PNG file, as `[height, width, channels]`. The first call fetches the decoder.
 *
 * @example
 * const pixels = await tl.image.decode(await readFile('cat.jpg'), { channels: 3 });
 */
export async function decode(
  bytes: ArrayBufferView | ArrayBuffer | { arrayBuffer(): Promise<ArrayBuffer> },
  options: DecodeOptions = {},
): Promise<Tensor> {
  checkOptions('decode', options, 'channels', 'dtype', 'orientation', 'dctMethod');
  const { channels = 0, dtype = 'uint8', orientation = 'from-image' } = options;
  const { dctMethod = 'INTEGER_FAST' } = options;
  requireOneOf('channels', channels, [0, 1, 3, 4]);
  requireOneOf('dtype', dtype, ['uint8', 'uint16', 'float32']);
  requireOneOf('orientation', orientation, ['from-image', 'none']);
  requireOneOf('dctMethod', dctMethod, ['INTEGER_FAST', 'INTEGER_ACCURATE']);
  const [file] = await Promise.all([readFile(bytes), loadDecoder()]);

  const settings = new ArrayBuffer(REQUEST_BYTES);
  const task = orientation === 'none' ? PIXELS_AS_STORED : PIXELS_UPRIGHT;
  const sampleBytes = bytesPerElement(dtype);
  const isAccurate = Number(dctMethod === 'INTEGER_ACCURATE');
  const [ratio, fancyUpscaling, recovers, acceptableFraction] = [1, 1, 0, 1];
  const integers = [task, channels, sampleBytes, isAccurate, ratio, fancyUpscaling, recovers];
  new Int32Array(settings).set(integers);
  new Float32Array(settings)[integers.length] = acceptableFraction;
  const { dims, samples } = decodePicture(new Uint8Array(settings), file);
  return tensorFromBytes(samples, dtype, dims);
}
