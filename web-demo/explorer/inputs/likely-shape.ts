// The shape that a model's first nodes ask of an input which declares none, as old frozen graphs' do.

import type * as tl from 'tensorloom';

import { usersOf, type Node } from '../graph/outline.js';

const KEEPS_CHANNELS = /^(Identity|Cast|BiasAdd|(Mirror)?Pad|Resize\w+|FusedBatchNorm\w*)$/;
const ARITHMETIC = /^(Mul|(Real)?Div|Sub|Add(V2)?)$/;
const CONVOLVES = /^(_FusedConv2D|Conv2D|(Fused)?DepthwiseConv2dNative)$/;

function shapeAskedBy({ op, type, inputs }: Node): tl.Shape {
  const weights = op.inputs[1]?.shape;
  if (CONVOLVES.test(type)) {
    const channels = weights?.[2] ?? null;
    const isChannelsFirst = op.attr('data_format') === 'NCHW';
    return isChannelsFirst ? [null, channels, null, null] : [null, null, null, channels];
  }
  if (/^(_Fused)?MatMul$/.test(type) && !op.attr('transpose_a'))
    return [null, weights?.[op.attr('transpose_b') ? 1 : 0] ?? null];
  return type === 'Reshape' && inputs[1].from.type === 'Const' ? op.outputs[0].shape : null;
}

/** In arithmetic beside anything but a constant, the input may be a mere factor. */
const keepsChannels = ({ type, inputs }: Node) =>
  KEEPS_CHANNELS.test(type) || (ARITHMETIC.test(type) && !!inputs[1].from.host);

export function likelyShape(input: Node): tl.Shape {
  for (const user of usersOf(input, keepsChannels)) {
    const shape = shapeAskedBy(user);
    if (shape) return shape;
  }
  return null;
}
