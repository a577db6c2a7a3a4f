// Reads from a model what each input takes, and suggests a value that fits.

import type * as tl from 'tensorloom';

import { pictureLayoutOf } from '../../../js/base/picture-layout.js';
import type { Node } from '../graph/outline.js';
import { isReal, sizeOf } from '../values/value.js';
import { featuresOf, suggestExample } from './examples.js';
import { scalingsOf, type Feed, type Fill, type PictureForm, type Port } from './feed.js';
import { likelyShape } from './likely-shape.js';

const PICTURE_SIDE = 224;
const SEQUENCE_LENGTH = 16;
const MIN_PICTURE_SIDE = 4;
// A row of fewer is not taken for a flattened picture.
const MIN_FLAT_SIDE = 8;
const MAX_TYPED_ELEMENTS = 64;
const MAX_SUGGESTED_STRINGS = 4096;
// How far from the input a model's own scaling of pixels is looked for, and how large it is.
const SCALING_DEPTH = 4;
const PIXEL_MAGNITUDE = 50;

function pictureFormOf(shape: NonNullable<tl.Shape>): PictureForm | undefined {
  const side = Math.sqrt(shape[1] ?? 0);
  if (shape.length === 2 && (shape[0] ?? 1) === 1 && Number.isInteger(side))
    return side < MIN_FLAT_SIDE
      ? undefined
      : { height: side, width: side, channels: 1, layout: 'NF' };
  const layout = pictureLayoutOf(shape);
  if (!layout) return undefined;
  const [height, width, channels] = [...'HWC'].map((axis) => shape[layout.indexOf(axis)]);
  if ([height, width].some((each) => each !== null && each < MIN_PICTURE_SIDE)) return undefined;
  // It is a batch of sequences, such as sound.
  if (layout === 'HWC' && height === null && width !== null) return undefined;
  return {
    height,
    width,
    layout,
    channels: (channels === null ? 3 : (channels ?? 1)) as 1 | 3 | 4,
  };
}

export function portOf(key: string, input: tl.SignatureTensor, node: Node): Port {
  const { dtype, shape } = input;
  const features = dtype === 'string' ? featuresOf(node) : undefined;
  const picture = isReal(dtype)
    ? pictureFormOf(shape ?? likelyShape(node) ?? [1, null, null, 3])
    : undefined;
  return { key, dtype, shape, picture, features };
}

function firstConstant({ op, type, inputs }: Node): number | undefined {
  if (type === 'Identity' || type === 'Cast') return firstConstant(inputs[0].from);
  if (type !== 'Const' || !isReal(op.outputs[0].dtype) || op.outputs[0].size! > 4) return undefined;
  using value = op.attr('value') as tl.Tensor;
  return Math.abs(Number(value.data()[0]));
}

/** Whether the model soon divides its input by about 255, or takes about half of that away. */
function scalesPixels(node: Node, depth = SCALING_DEPTH): boolean {
  return node.consumers.some((user) => {
    const constants = user.inputs.flatMap(({ from }) => firstConstant(from) ?? []);
    const factors = user.type === 'Mul' ? constants.map((each) => 1 / each) : constants;
    const isArithmetic = /^(Mul|(Real)?Div|Sub|Add(V2)?|BiasAdd)$/.test(user.type);
    if (isArithmetic && factors.some((each) => each > PIXEL_MAGNITUDE)) return true;
    return depth > 1 && !/Conv|MatMul/.test(user.type) && scalesPixels(user, depth - 1);
  });
}

/** An input of which nothing is known is most often a setting, such as a rate of dropout. */
function suggestShape({ shape: declared, picture }: Port, node: Node): number[] {
  const shape = declared ?? likelyShape(node) ?? [];
  const isPicture = picture && shape.length === 4;
  const open = (axis: number) => {
    const kind = isPicture ? picture.layout[axis] : axis === 0 ? 'N' : undefined;
    return { N: 1, C: 3, H: PICTURE_SIDE, W: PICTURE_SIDE }[kind!] ?? SEQUENCE_LENGTH;
  };
  return shape.map((side, axis) => side ?? open(axis));
}

const nested = (shape: number[], element: string) =>
  shape.reduceRight((inner, side) => `[${Array(side).fill(inner).join(', ')}]`, element);

/** Whether the model goes on to decode a file, perhaps in a loop over the batch. */
function isDecoded(input: Node): boolean {
  const reached = new Set([input]);
  for (const { type, consumers } of reached) {
    if (/^Decode(?!CSV|Base64)/.test(type)) return true;
    for (const user of consumers) reached.add(user);
  }
  return false;
}

function suggestFill({ key, dtype, shape, features }: Port, node: Node): Fill {
  if (features) return 'example';
  if (dtype === 'string') return isDecoded(node) ? 'file' : 'text';
  // A single flag most often asks for training.
  if (key.endsWith('/indices') || (dtype === 'bool' && !shape?.length)) return 'zeros';
  return dtype.includes('float') ? 'random' : 'ones';
}

export function suggestFeed(port: Port, node: Node): Feed {
  const { key, dtype } = port;
  const isText = dtype === 'string';
  const shape = isText ? (port.shape?.map((side) => side ?? 1) ?? [1]) : suggestShape(port, node);
  const element = isText ? '"hello world"' : dtype === 'bool' ? 'true' : '1';
  const size = sizeOf(shape);
  // The second part of a ragged tensor says where its rows start and end.
  const isRowSplits = /\/[1-9]$/.test(key) && dtype.startsWith('int') && shape.length === 1;
  const isTyped = size <= (isText ? MAX_SUGGESTED_STRINGS : MAX_TYPED_ELEMENTS);
  const scaling = dtype.includes('float') && !scalesPixels(node) ? '0 to 1' : scalingsOf(port)[0];
  return {
    revision: 0,
    fill: isRowSplits ? 'values' : suggestFill(port, node),
    values: isRowSplits ? '[0, 1]' : isTyped ? nested(shape, element) : '',
    text: isText && isTyped ? Array(size).fill('hello world').join('\n') : '',
    example: suggestExample(port.features),
    shape: shape.join(', '),
    reading: 'bytes',
    strokes: [],
    picture: { size: '', fit: 'stretch', method: 'bilinear', scaling, isInverted: false },
  };
}
