import { expect, test } from 'vitest';

import { writeBuffer } from '../../js/webgpu/write-buffer.js';

test.each([0, 4, 2 ** 20, 2 ** 21 + 12])('%i bytes of shared memory arrive unshared', (length) => {
  const memory = new Uint8Array(length + 8).map((_, i) => i % 251);
  const shared = new Uint8Array(new SharedArrayBuffer(length + 8));
  shared.set(memory);
  const written = Buffer.alloc(length);
  const queue = {
    writeBuffer(_: unknown, at: number, data: Uint8Array, from: number, count: number) {
      expect(data.buffer).toBeInstanceOf(ArrayBuffer);
      written.set(data.subarray(from, from + count), at);
    },
  };
  writeBuffer(queue as never, {} as never, shared.subarray(8) as never);
  expect(written.equals(memory.subarray(8))).toBe(true);
});
