// How elements look to WGSL: dtypes, and units of so many bytes that are only moved.

import type { DType } from '../../base/dtype.js';

export type Element = DType | number;

interface WgslType {
  type: string;
  bits: number;
  /** For an element narrower than a word: its value, given the word and its first bit. */
  unpack(word: string, shift: string): string;
  /** For the same: a u32 that holds its bits and no others. */
  pack(value: string): string;
}

function of(type: string, bits: number, convert = (field: string) => field): WgslType {
  const asType = (word: string) => (type === 'i32' ? `bitcast<i32>(${word})` : word);
  return {
    type,
    bits,
    unpack: (word, shift) => convert(`extractBits(${asType(word)}, ${shift}, ${bits})`),
    pack: (value) => `(u32(${value}) & ${2 ** bits - 1})`,
  };
}

const TYPES: Record<string, WgslType> = {
  1: of('u32', 8),
  2: of('u32', 16),
  4: of('u32', 32),
  8: of('vec2u', 64),
  16: of('vec4u', 128),
  bool: of('bool', 8, (field) => `(${field} != 0)`),
  int8: of('i32', 8),
  uint8: of('u32', 8),
  int16: of('i32', 16),
  uint16: of('u32', 16),
  int32: of('i32', 32),
  uint32: of('u32', 32),
  int64: of('vec2u', 64),
  float16: {
    ...of('f32', 16, (field) => `fromHalfBits(${field})`),
    pack: (value) => `toHalfBits(${value})`,
  },
  float32: of('f32', 32),
};

export function wgslType(element: Element): WgslType {
  return TYPES[element];
}

/** An integer of any dtype as the two words of an int64. */
export function widenInteger(value: string, dtype: DType): string {
  const { type } = wgslType(dtype);
  if (type === 'vec2u') return value;
  return type === 'i32' ? `vec2u(u32(${value}), u32(${value} >> 31))` : `vec2u(u32(${value}), 0)`;
}
