// `tl.image.decode` and `tl.image.fromPixels`. tests/browser/pictures.test.mjs has a page's sources.

import { crc32 } from 'node:zlib';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { picture, PICTURES } from '../support/pictures.mjs';

beforeAll(() => tl.init());

const { decode, fromPixels } = tl.image;
const contentsOf = (name: string) =>
  tl.Tensor.fromBytes([picture(name)], { dtype: 'string', shape: [] });
const samples = (pixels: tl.Tensor) => [pixels.shape, pixels.data().join()];
const WHOLE = Object.keys(PICTURES).filter((name) => !/^(cut|no-end|bad|turned)/.test(name));

describe('decode', () => {
  test.each(['uint8', 'uint16', 'float32'] as const)("gives the op's %s", async (dtype) => {
    for (const name of WHOLE) {
      const expected = tl.rawOps.DecodeImage({ contents: contentsOf(name), dtype });
      expect(samples(await decode(picture(name), { dtype })), name).toEqual(samples(expected));
    }
  });

  test('the alpha that a JPEG file is given is opaque in 16 bits too', async () => {
    const rgba = await decode(picture('cmyk.jpg'), { channels: 4, dtype: 'uint16' });
    expect(tl.reduceMin(rgba.slice('..., 3')).item()).toBe(65535);
  });

  test('takes the bytes as they are at the call', async () => {
    const reused = new Uint8Array(picture('cmyk.jpg'));
    const decoding = decode(reused);
    reused.fill(0);
    expect(samples(await decoding)).toEqual(samples(await decode(picture('cmyk.jpg'))));
  });

  test('a file that cannot be read gets a coded error', async () => {
    const changed = { arrayBuffer: () => Promise.reject(new Error('it has changed')) };
    await expect(decode(changed)).rejects.toEqual(refusal('UNAVAILABLE', 'it has changed'));
  });

  test('gives 1, 3 or 4 channels of any file', async () => {
    for (const name of WHOLE) {
      const [grey, rgb, rgba] = await Promise.all(
        ([1, 3, 4] as const).map((channels) => decode(picture(name), { channels })),
      );
      expect(grey.shape, name).toEqual([...rgb.shape!.slice(0, 2), 1]);
      expect(samples(rgba.slice('..., :3')), name).toEqual(samples(rgb));
      const isOpaque = tl.reduceMin(rgba.slice('..., 3')).array() === 255;
      expect(isOpaque, name).toBe(!/alpha|rgba|transparent/.test(name));
    }
    const [height, width] = [35, 43];
    const data = (await decode(picture('cmyk.jpg'), { channels: 4 })).data() as Uint8Array;
    const grey = await decode(picture('cmyk.jpg'), { channels: 1 });
    expect(samples(grey)).toEqual(samples(fromPixels({ data, height, width }, { channels: 1 })));
  });

  test('turns a photo upright, unless told not to', async () => {
    const stored = await decode(picture('420.jpg'));
    const across = tl.transpose(stored, { perm: [1, 0, 2] });
    const flips = [':', ':, ::-1', '::-1, ::-1', '::-1'];
    const upright = [stored, across].flatMap((each) => flips.map((flip) => each.slice(flip)));
    for (const [index, expected] of upright.entries()) {
      const file = picture(`turned${index + 1}.jpg`);
      expect(samples(await decode(file))).toEqual(samples(expected));
      expect(samples(await decode(file, { orientation: 'none' }))).toEqual(samples(stored));
    }
    const png = tl.transpose(await decode(picture('rgb8.png')), { perm: [1, 0, 2] });
    expect(samples(await decode(picture('turned6.png')))).toEqual(samples(png.slice(':, ::-1')));
  });

  test('takes a buffer, a view or a blob', async () => {
    const file = picture('rgb8.png');
    const padded = Uint8Array.of(0, ...file, 0);
    const forms = [padded.buffer.slice(1, -1), padded.subarray(1, -1), new Blob([file])];
    for (const form of forms)
      expect(samples(await decode(form))).toEqual(samples(await decode(file)));
  });

  test.each(['420.jpg', 'progressive.jpg', 'rgb-interlaced.png'])(
    'refuses %s wherever it is cut off',
    async (name) => {
      const file = picture(name);
      for (let length = 4; length < file.length - 2; length += 19)
        await expect(decode(file.subarray(0, length))).rejects.toThrow(invalid('is cut off'));
    },
  );

  test('checks its limits before it decodes', async () => {
    const jpeg = picture('420.jpg');
    jpeg.writeUInt32BE((20000 << 16) | 30000, jpeg.indexOf('\xff\xc0', 0, 'latin1') + 5);
    const png = picture('rgb8.png');
    png.writeUInt32BE(2 ** 16, 16);
    png.writeUInt32BE(2 ** 16, 20);
    png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
    const progressive = picture('progressive.jpg');
    const scan = progressive.subarray(progressive.lastIndexOf('\xff\xda', -1, 'latin1'), -2);
    const scans = Buffer.concat([progressive.subarray(0, -2), ...Array(100).fill(scan)]);
    const over = (text: string) => refusal('RESOURCE_EXHAUSTED', text);
    await expect(decode(jpeg)).rejects.toThrow(over('30000 by 20000 pixels'));
    await expect(decode(png)).rejects.toThrow(over('limit of 134217728 pixels'));
    await expect(decode(scans)).rejects.toThrow(over('limit of 100 scans'));
  });

  test.each([
    ['GIF89a', refusal('UNIMPLEMENTED', 'GIF')],
    ['BM....', refusal('UNIMPLEMENTED', 'BMP')],
    ['RIFF....WEBP', refusal('UNIMPLEMENTED', 'WebP')],
    ['....ftypheic', refusal('UNIMPLEMENTED', 'HEIC')],
    ['<!doctype html>', invalid('neither a JPEG nor a PNG')],
    ['', invalid('0 bytes')],
  ])('says what %j is', (text, error) => expect(decode(Buffer.from(text))).rejects.toThrow(error));

  test('checks its arguments', async () => {
    await expect(decode('cat.jpg' as never)).rejects.toThrow(invalid('"cat.jpg"'));
    for (const option of ['channels', 'dtype', 'orientation', 'dctMethod', 'ratio'])
      await expect(decode(picture('420.jpg'), { [option]: 2 })).rejects.toThrow(invalid(option));
  });
});

describe('fromPixels', () => {
  test.each([0, 1])('takes RGBA bytes at offset %d', (offset) => {
    const all = Uint8ClampedArray.from({ length: 61 }, (_, index) => 255 - 4 * index);
    const source = { data: all.subarray(offset, offset + 60), width: 5, height: 3 };
    const rgba = fromPixels(source, { channels: 4 });
    expect(samples(rgba)).toEqual([[3, 5, 4], source.data.join()]);
    expect(samples(fromPixels(source))).toEqual(samples(rgba.slice('..., :3')));
  });

  test('weighs the colours for grey', () => {
    const data = Uint8Array.of(255, 0, 0, 9, 0, 255, 0, 9, 0, 0, 255, 9, 255, 255, 255, 9);
    const grey = fromPixels({ data, width: 4, height: 1 }, { channels: 1 });
    expect(grey.array()).toEqual([[[76], [150], [29], [255]]]);
  });

  test.each([
    [null, 'got null'],
    [new Uint8Array(4), 'tl.image.decode'],
    [{ width: 1, height: 1 }, 'no canvas'],
    [{ data: new Uint8Array(3), width: 1, height: 1 }, 'needs 4 bytes'],
    [{ data: new Float32Array(1), width: 1, height: 1 }, 'Float32Array'],
    [{ data: new Uint8Array(4), width: -1, height: -1 }, "picture's size"],
  ])('refuses %o', (source, text) => {
    expect(() => fromPixels(source as never)).toThrow(invalid(text));
  });
});
