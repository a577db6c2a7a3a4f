// Copies buffers out of the core and back. bindings/spilling.cc is the other end.
//
// This happens while a request is half written or a reply half read, so it uses neither. Copying out
// also happens inside an allocation that has failed, so it allocates nothing in the core.

import { dtypeToEnum, type DType } from '../../base/dtype.js';
import { checked, core } from '../../wasm/module.js';

/** How the core holds a tensor. */
export interface Storage {
  /** False on the GPU, and for what points to the core's objects. */
  isMovable: boolean;
  /** 0 if the handle has the only copy of the value. Otherwise the same for all its copies. */
  sharedValue: number;
  /** The same for all views of one buffer. */
  buffer: number;
  byteOffset: number;
  isOnlyOwner: boolean;
}

/** A buffer, in memory that the garbage collector sees. */
export interface Contents {
  elements: Uint8Array<ArrayBuffer>;
  /** What the elements of a string tensor point to, and where it was. */
  text?: { bytes: Uint8Array<ArrayBuffer>; address: number };
}

let usageIndex: number | undefined;

/** The size of all buffers and their strings. */
export function bytesInBuffers(): number {
  const words = core().HEAPU32;
  usageIndex ??= core()._tl_buffer_usage() >>> 2;
  return words[usageIndex] + words[usageIndex + 2];
}

export function storageOf(handle: number): Storage {
  const at = core()._tl_describe_storage(handle) >>> 2;
  const words = core().HEAPU32;
  return {
    isMovable: words[at] !== 0,
    sharedValue: words[at + 1],
    buffer: words[at + 2],
    byteOffset: words[at + 3],
    isOnlyOwner: words[at + 4] !== 0,
  };
}

/** The whole buffer of a tensor, unless the engine has no room for it. */
export function copyOut(handle: number): Contents | undefined {
  const at = core()._tl_locate_buffer(handle) >>> 2;
  const { HEAPU8, HEAPU32: words } = core();
  // Unlike `slice`, a constructor does not first fill the new array with zeros.
  const copy = (address: number, size: number) =>
    new Uint8Array(HEAPU8.subarray(address, address + size));
  try {
    const [address, size] = [words[at + 2], words[at + 3]];
    const text = size === 0 ? undefined : { bytes: copy(address, size), address };
    return { elements: copy(words[at], words[at + 1]), text };
  } catch {
    return undefined;
  }
}

function newBuffer(dtype: DType, bytes: Uint8Array): number {
  const handle = checked(core()._tl_new_buffer(dtypeToEnum(dtype), bytes.length));
  const address = core()._tl_elements(handle) >>> 0;
  core().HEAPU8.set(bytes, address);
  return handle;
}

/** The handle of a tensor whose buffer holds `contents`. */
export function copyIn(dtype: DType, { elements, text }: Contents): number {
  const handle = newBuffer(dtype, elements);
  if (!text) return handle;
  let textHandle = 0;
  try {
    textHandle = newBuffer('uint8', text.bytes);
    checked(core()._tl_adopt_text(handle, textHandle, text.address));
    return handle;
  } catch (error) {
    core()._tl_release(handle);
    throw error;
  } finally {
    core()._tl_release(textHandle);
  }
}

/** The handle of a new view of the buffer of `handle`. */
export function newView(handle: number, dtype: DType, dims: number[], byteOffset: number): number {
  core().HEAPF64.set(dims, core()._tl_view_dims() >>> 3);
  return checked(core()._tl_new_view(handle, dtypeToEnum(dtype), dims.length, byteOffset));
}
