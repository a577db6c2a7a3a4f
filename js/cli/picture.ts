// Makes a model's input of a picture file.

import { invalidArgument } from '../base/errors.js';
import { pictureLayoutOf } from '../base/picture-layout.js';
import * as tl from '../index.js';
import { shapeText } from './terminal.js';

type Port = Pick<tl.SignatureTensor, 'dtype' | 'shape'>;

export const PICTURE_FILE = /\.(jpe?g|png|gif|bmp|webp|avif|heic|tiff?)$/i;

/** The values of black and white. */
function rangeOf(text: string | undefined, dtype: tl.DType): number[] {
  if (text === undefined) return dtype === 'int8' ? [-128, 127] : [0, 255];
  const range = text.split(',').map((part) => (part.trim() ? Number(part) : NaN));
  if (range.length === 2 && range.every(Number.isFinite)) return range;
  throw invalidArgument(`--pixel-range takes two numbers, such as 0,1, but got '${text}'`);
}

/** A string input gets the file itself. Any other gets its pixels, in that input's size and layout. */
export async function pictureInput(file: Uint8Array, port: Port, range?: string) {
  const { dtype } = port;
  if (dtype === 'string') {
    return tl.Tensor.fromBytes([file], { dtype, shape: port.shape?.map(() => 1) ?? [] });
  }
  const shape = port.shape ?? [1, null, null, 3];
  const layout = pictureLayoutOf(shape);
  if (!layout) {
    throw invalidArgument(`An input of shape ${shapeText([...shape])} does not take one picture`);
  }
  const [black, white] = rangeOf(range, dtype);
  const sizeOf = (axis: string) => shape[layout.indexOf(axis)];
  const channels = layout.includes('C') ? ((sizeOf('C') ?? 3) as 1 | 3 | 4) : 1;
  using pixels = await tl.image.decode(file, { channels });
  const [ownHeight, ownWidth] = pixels.shape as number[];
  const [height, width] = [sizeOf('H') ?? ownHeight, sizeOf('W') ?? ownWidth];
  return tl.tidy(() => {
    const resized = tl.image.resize(pixels, [height, width]);
    const scaled = tl.add(tl.mul(resized, (white - black) / 255), black);
    const ordered = layout.endsWith('CHW') ? tl.transpose(scaled, { perm: [2, 0, 1] }) : scaled;
    const values = dtype.includes('float') ? ordered : tl.round(ordered);
    const sizes: Record<string, number> = { N: 1, C: channels, H: height, W: width };
    // Unlike a cast, this refuses a value that does not fit.
    return tl.tensor(values.data(), { dtype, shape: [...layout].map((axis) => sizes[axis]) });
  });
}
