// Makes an input of a picture or a drawing.

import * as tl from 'tensorloom';

import { parseShape } from '../../shared/format.js';
import { toImageData } from '../values/pixels.js';
import { PAD_SIDE, PEN_WIDTH, SCALINGS } from './feed.js';
import type { PictureForm, PictureSettings, Port } from './feed.js';
import { literal, readCode, Recipe } from './recipe.js';

// For a model that takes any size, a phone's photo would be slow to no purpose.
const MAX_OWN_SIDE = 1024;
const MAX_SIDE = 4096;

async function paint(
  name: string,
  { width, height }: { width: number; height: number },
  draw: (context: OffscreenCanvasRenderingContext2D) => void,
): Promise<File> {
  const canvas = new OffscreenCanvas(width, height);
  draw(canvas.getContext('2d')!);
  return new File([await canvas.convertToBlob()], name, { type: 'image/png' });
}

function whiten(context: OffscreenCanvasRenderingContext2D): void {
  context.fillStyle = 'white';
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
}

const drawingFile = (strokes: string[], key: string) =>
  paint(`${key.replace(/\W/g, '_')}-drawing.png`, { width: PAD_SIDE, height: PAD_SIDE }, (pen) => {
    whiten(pen);
    Object.assign(pen, { lineWidth: PEN_WIDTH, lineCap: 'round', lineJoin: 'round' });
    for (const stroke of strokes) pen.stroke(new Path2D(stroke));
  });

async function isOpaque(file: File): Promise<boolean> {
  using pixels = await tl.image.decode(file, { channels: 4 });
  return tl.tidy(() => tl.reduceMin(pixels.slice('..., 3')).item()) === 255;
}

/** The library reads JPEG and PNG, and drops alpha. The browser reads more, and shows it on white. */
async function decodable(file: File, keepsAlpha: boolean): Promise<File> {
  const [first] = new Uint8Array(await file.slice(0, 1).arrayBuffer());
  const [isJpeg, isPng] = [first === 0xff, first === 0x89];
  if (isJpeg || (isPng && (keepsAlpha || (await isOpaque(file))))) return file;
  const bitmap = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`“${file.name}” is not a picture that this browser can read.`, { cause });
  });
  return paint(`${file.name.replace(/\.\w+$/, '')}-converted.png`, bitmap, (context) => {
    if (!keepsAlpha) whiten(context);
    context.drawImage(bitmap, 0, 0);
    bitmap.close();
  });
}

function parseSize(text: string): number[] {
  const size = parseShape(text);
  if (size.length <= 2 && size.every((side) => side >= 1 && side <= MAX_SIDE))
    return size.length === 1 ? [...size, ...size] : size;
  throw new Error(`The size is a height and a width from 1 to ${MAX_SIDE}, such as 224, 224.`);
}

function targetSize({ height, width }: PictureForm, asked: number[], own: number[]): number[] {
  const scale =
    (height && height / own[0]) ||
    (width && width / own[1]) ||
    Math.min(1, MAX_OWN_SIDE / Math.max(...own));
  const scaled = own.map((side) => Math.min(Math.max(1, Math.round(side * scale)), MAX_SIDE));
  return [height, width].map((side, axis) => side ?? asked[axis] ?? scaled[axis]);
}

/** Cuts or pads the picture about its centre, to the proportions of `size`. */
function matchProportions(recipe: Recipe, size: number[], fit: 'crop' | 'pad'): void {
  const own = recipe.tensor.shape as number[];
  const scale = Math[fit === 'crop' ? 'min' : 'max'](own[0] / size[0], own[1] / size[1]);
  const margins = size.map((side, axis) => {
    const excess = Math.abs(own[axis] - Math.max(1, Math.round(side * scale)));
    return [Math.floor(excess / 2), Math.ceil(excess / 2)];
  });
  if (margins.flat().every((margin) => margin === 0)) return;
  if (fit === 'pad') return void recipe.apply('pad', tl.pad, [...margins, [0, 0]]);
  const slice = margins.map(([before, after], axis) => `${before}:${own[axis] - after}`).join(', ');
  recipe.step(
    (x) => `${x}.slice(${literal(slice)})`,
    (x) => x.slice(slice),
  );
}

function previewOf(pixels: tl.Tensor): ImageData {
  const [, width, channels] = pixels.shape as number[];
  using colours = tl.gather(pixels, channels === 1 ? [0, 0, 0] : [0, 1, 2], { axis: 2 });
  return toImageData(Float32Array.from(colours.data<Float32Array>()), width, [0, 255]);
}

function scale(recipe: Recipe, { scaling }: PictureSettings, dtype: tl.DType): void {
  const { offset, divisor } = SCALINGS[scaling];
  if (recipe.tensor.dtype !== 'float32') recipe.apply('cast', tl.cast, 'float32');
  if ('isBgr' in SCALINGS[scaling]) recipe.apply('reverse', tl.reverse, [2]);
  if (offset !== 0) recipe.apply('sub', tl.sub, offset);
  if (divisor !== 1) recipe.apply('div', tl.div, divisor);
  if (!dtype.includes('float')) {
    // Bicubic resizing overshoots.
    const black = 0 - (offset as number);
    recipe.apply('round', tl.round).apply('clipByValue', tl.clipByValue, black, black + 255);
  }
  if (dtype !== 'float32') recipe.apply('cast', tl.cast, dtype);
}

export async function pictureRecipe(
  source: File | string[],
  settings: PictureSettings,
  port: Port,
) {
  const { key, dtype, picture: form } = port;
  if (!form) throw new Error('An input of this shape does not take a picture.');
  const { channels, layout } = form;
  const asked = parseSize(settings.size);
  const file = Array.isArray(source)
    ? await drawingFile(source, key)
    : await decodable(source, channels === 4);
  const recipe = new Recipe(
    `await tl.image.decode(${readCode(file)}, ${literal({ channels })})`,
    await tl.image.decode(file, { channels }),
  );
  if (file !== source) recipe.madeFile = file;
  const own = (recipe.tensor.shape as number[]).slice(0, 2);
  const size = targetSize(form, asked, own);
  if (settings.fit !== 'stretch') matchProportions(recipe, size, settings.fit);
  recipe.apply('image.resize', tl.image.resize, size, { method: settings.method });
  if (settings.isInverted) {
    recipe.step(
      (x) => `tl.sub(255, ${x})`,
      (x) => tl.sub(255, x),
    );
  }
  recipe.preview = previewOf(recipe.tensor);
  scale(recipe, settings, dtype);
  if (layout.endsWith('CHW')) recipe.apply('transpose', tl.transpose, { perm: [2, 0, 1] });
  const [H, W] = size;
  const sides: Record<string, number> = { N: 1, C: channels, H, W, F: H * W };
  recipe.notes.push(`From ${own.join('×')} pixels.`);
  return recipe.apply(
    'reshape',
    tl.reshape,
    Array.from(layout, (axis) => sides[axis]),
  );
}
