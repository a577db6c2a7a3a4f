// Runs the picture decoder of codec/. It has a memory of its own, so no file can harm the core's.

import { ERROR_CODES, OpError } from '../base/errors.js';
import { extraAtOnce } from './files.js';
import type { Core, Host } from './native.js';
import { request } from './wire.js';

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  reserve(fileSize: number): number;
  decode(fileSize: number): number;
}

export interface Picture {
  /** Height, width and channels. */
  dims: number[];
  /** Valid until the next picture is decoded. */
  samples: Uint8Array;
}

export const DECODER_FILE = 'tensorloom.image.wasm';
// Memory never shrinks, so an instance that has grown past this is not used again.
const MAX_IDLE_BYTES = 2 ** 25;
// The size of ImageRequest, in src/ops/image/decode_request.h.
export const REQUEST_BYTES = 48;

/** The compiled module, or why it could not be fetched. */
export const decoder: { module?: WebAssembly.Module; failure?: OpError } = {};
let idle: Exports | undefined;

function instantiate(): Exports {
  decoder.module ??= extraAtOnce(DECODER_FILE);
  if (!decoder.module) {
    const advice = 'The picture decoder is not loaded yet: `await tl.image.loadDecoder()` first';
    throw decoder.failure ?? new OpError('FAILED_PRECONDITION', advice);
  }
  const refuse = (code: number, address: number) => {
    const text = new Uint8Array(exports.memory.buffer, address);
    const message = new TextDecoder().decode(text.subarray(0, text.indexOf(0)));
    throw new OpError(ERROR_CODES[code - 1], message);
  };
  const imports = { host: { refuse } };
  const exports = new WebAssembly.Instance(decoder.module, imports).exports as unknown as Exports;
  exports._initialize();
  return exports;
}

/** `settings` are the bytes of an ImageRequest. */
export function decodePicture(settings: Uint8Array, file: Uint8Array): Picture {
  try {
    const exports = idle ?? instantiate();
    // A failure leaves the instance in any state.
    idle = undefined;
    const input = exports.reserve(file.length);
    new Uint8Array(exports.memory.buffer).set(settings, input);
    new Uint8Array(exports.memory.buffer).set(file, input + REQUEST_BYTES);
    const result = exports.decode(file.length);
    const { buffer } = exports.memory;
    if (buffer.byteLength <= MAX_IDLE_BYTES) idle = exports;
    const [height, width, channels, sampleBytes, address] = new Uint32Array(buffer, result, 5);
    const size = address && height * width * channels * sampleBytes;
    return { dims: [height, width, channels], samples: new Uint8Array(buffer, address, size) };
  } catch (cause) {
    if (cause instanceof OpError) throw cause;
    const code = cause instanceof RangeError ? 'RESOURCE_EXHAUSTED' : 'INTERNAL';
    throw new OpError(code, `The picture decoder failed: ${cause}`, { cause });
  }
}

/** The other end of bindings/images.cc. */
export function imageHost(core: Core): Pick<Host, 'decodeImage' | 'takePixels'> {
  let kept: Uint8Array | undefined;
  return {
    decodeImage(settings, file, size, dims) {
      try {
        const view = (start: number, length: number) => core.HEAPU8.subarray(start, start + length);
        const picture = decodePicture(view(settings, REQUEST_BYTES), view(file, size));
        core.HEAPU32.set(picture.dims, dims >>> 2);
        kept = picture.samples;
        return 0;
      } catch (error) {
        const { code, message } = error as OpError;
        request().text(message);
        return 1 + ERROR_CODES.indexOf(code);
      }
    },
    takePixels(destination) {
      core.HEAPU8.set(kept!, destination);
      kept = undefined;
    },
  };
}
