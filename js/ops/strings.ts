// `tl.strings`: functions on each element of a string tensor. Strings are bytes, usually UTF-8.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { nameOption } from './arguments.js';

/** Rows of different lengths: row `i` is `values` from `rowSplits[i]` up to `rowSplits[i + 1]`. */
export interface RaggedRows {
  values: Tensor;
  rowSplits: Tensor;
}

/** The options of `length` and `substr`. */
export interface UnitOptions extends NameOption {
  /** What is counted. By default, `'BYTE'`. */
  unit?: 'BYTE' | 'UTF8_CHAR';
}

/** The options of `lower` and `upper`. */
export interface CaseOptions extends NameOption {
  /** Without it, only ASCII letters change. */
  encoding?: 'utf-8';
}

/** The options of `join`. */
export interface JoinOptions extends NameOption {
  /** By default, nothing. */
  separator?: string;
}

/** The options of `reduceJoin`. */
export interface ReduceJoinOptions extends JoinOptions {
  /** By default, all. */
  axis?: number | readonly number[];
  keepDims?: boolean;
}

/** The options of `split`. */
export interface SplitOptions extends NameOption {
  /** By default, any run of white space. */
  sep?: string;
  /** The most cuts to make in one string. By default there is no limit. */
  maxsplit?: number;
}

/** The options of `regexReplace`. */
export interface RegexReplaceOptions extends NameOption {
  /** False replaces only the first match. */
  replaceGlobal?: boolean;
}

/** The options of `toNumber`. */
export interface ToNumberOptions extends NameOption {
  /** By default, `float32`. */
  outType?: 'float32' | 'float64' | 'int32' | 'int64' | 'uint32' | 'uint64';
}

/** The options of `asString`. */
export interface AsStringOptions extends NameOption {
  /** Digits after the point. By default, 6. */
  precision?: number;
  scientific?: boolean;
  /** Whichever of the two notations is shorter. */
  shortest?: boolean;
  /** The least length, reached by putting `fill`, a space by default, in front. */
  width?: number;
  fill?: string;
}

/** The options of `unicodeDecode` and `unicodeEncode`. */
export interface UnicodeOptions extends NameOption {
  /** What to do with a bad character. By default, `'replace'`. */
  errors?: 'strict' | 'replace' | 'ignore';
  /** By default, 0xfffd. */
  replacementChar?: number;
}

/** The length of each string, as `int32`. */
export function length(input: Operand, options: UnitOptions = {}): Tensor {
  const { unit, name } = checkOptions('strings.length', options, 'unit');
  return runOp('StringLength', [input], { unit }, name);
}

/** Up to `len` units of each string, from `pos`. A negative `pos` counts from the end. */
export function substr(
  input: Operand,
  pos: Operand,
  len: Operand,
  options: UnitOptions = {},
): Tensor {
  const { unit, name } = checkOptions('strings.substr', options, 'unit');
  return runOp('Substr', [input, pos, len], { unit }, name);
}

/** Each string in lower case. */
export function lower(input: Operand, options: CaseOptions = {}): Tensor {
  const { encoding, name } = checkOptions('strings.lower', options, 'encoding');
  return runOp('StringLower', [input], { encoding }, name);
}

/** Each string in upper case. */
export function upper(input: Operand, options: CaseOptions = {}): Tensor {
  const { encoding, name } = checkOptions('strings.upper', options, 'encoding');
  return runOp('StringUpper', [input], { encoding }, name);
}

/** Each string without the white space at its ends. */
export function strip(input: Operand, options?: NameOption): Tensor {
  return runOp('StringStrip', [input], undefined, nameOption('strings.strip', options));
}

/** Joins tensors of one shape, or scalars, element by element. */
export function join(inputs: readonly Operand[], options: JoinOptions = {}): Tensor {
  const { separator, name } = checkOptions('strings.join', options, 'separator');
  return runOp('StringJoin', [inputs], { separator }, name);
}

/** Joins the strings along an axis. */
export function reduceJoin(input: Operand, options: ReduceJoinOptions = {}): Tensor {
  const keys = ['axis', 'keepDims', 'separator'] as const;
  const { axis, keepDims, separator, name } = checkOptions('strings.reduceJoin', options, ...keys);
  return tidy(() => {
    const strings = toTensor(input, 'string', 'input');
    const last = strings.shape
      ? strings.shape.length - 1
      : runOp('Sub', [runOp('Rank', [strings]), 1]);
    // The first axis given is the one that varies fastest.
    const axes = axis ?? runOp('Range', [last, -1, -1], { Tidx: 'int32' });
    return runOp('ReduceJoin', [strings, axes], { keep_dims: keepDims, separator }, name);
  });
}

/**
 * Cuts each string of a vector into pieces.
 *
 * @example
 * tl.strings.split(['a b', 'c']); // values ['a', 'b', 'c'], rowSplits [0n, 2n, 3n]
 */
export function split(input: Operand, options: SplitOptions = {}): RaggedRows {
  const { sep = '', maxsplit, name } = checkOptions('strings.split', options, 'sep', 'maxsplit');
  return tidy(() => {
    const [indices, values, shape] = applyOp('StringSplitV2', [input, sep], { maxsplit }, name);
    const rows = runOp('GatherV2', [indices, 0, 1]);
    const ends = runOp('Range', [0n, runOp('AddV2', [runOp('GatherV2', [shape, 0, 0]), 1n]), 1n]);
    const asRow = (vector: Tensor) => runOp('ExpandDims', [vector, 0]);
    const splits = runOp('LowerBound', [asRow(rows), asRow(ends)], { out_type: 'int64' });
    return { values, rowSplits: runOp('Reshape', [splits, [-1]]) };
  });
}

/** Whether the whole of each string matches `pattern`, which has RE2's syntax. */
export function regexFullMatch(input: Operand, pattern: Operand, options?: NameOption): Tensor {
  const name = nameOption('strings.regexFullMatch', options);
  return runOp('RegexFullMatch', [input, pattern], undefined, name);
}

/** Replaces what matches `pattern`, which has RE2's syntax. In `rewrite`, `\1` is the first group. */
export function regexReplace(
  input: Operand,
  pattern: Operand,
  rewrite: Operand,
  options: RegexReplaceOptions = {},
): Tensor {
  const { replaceGlobal, name } = checkOptions('strings.regexReplace', options, 'replaceGlobal');
  return runOp('RegexReplace', [input, pattern, rewrite], { replace_global: replaceGlobal }, name);
}

/** The `int64` bucket of each string, the same as TensorFlow's. */
export function toHashBucketFast(input: Operand, numBuckets: number, options?: NameOption): Tensor {
  const name = nameOption('strings.toHashBucketFast', options);
  return runOp('StringToHashBucketFast', [input], { num_buckets: numBuckets }, name);
}

/** The number that each string spells. Throws if one spells none. */
export function toNumber(input: Operand, options: ToNumberOptions = {}): Tensor {
  const { outType, name } = checkOptions('strings.toNumber', options, 'outType');
  return runOp('StringToNumber', [input], { out_type: outType }, name);
}

/** Each number or boolean as text. */
export function asString(input: Operand, options: AsStringOptions = {}): Tensor {
  const keys = ['precision', 'scientific', 'shortest', 'width', 'fill'] as const;
  const { name, ...attrs } = checkOptions('strings.asString', options, ...keys);
  return runOp('AsString', [input], attrs, name);
}

/** The `int32` code points of each string of a vector. `encoding` is such as `'UTF-8'`. */
export function unicodeDecode(
  input: Operand,
  encoding: string,
  options: UnicodeOptions = {},
): RaggedRows {
  checkOptions('strings.unicodeDecode', options, 'errors', 'replacementChar');
  const { errors, replacementChar, name } = options;
  const attrs = { input_encoding: encoding, errors, replacement_char: replacementChar };
  const [rowSplits, values] = applyOp('UnicodeDecode', [input], attrs, name);
  return { values, rowSplits };
}

/** A string for each row of code points. */
export function unicodeEncode(
  { values, rowSplits }: Record<keyof RaggedRows, Operand>,
  encoding: 'UTF-8' | 'UTF-16-BE' | 'UTF-32-BE',
  options: UnicodeOptions = {},
): Tensor {
  checkOptions('strings.unicodeEncode', options, 'errors', 'replacementChar');
  const { errors, replacementChar, name } = options;
  const attrs = { output_encoding: encoding, errors, replacement_char: replacementChar };
  return runOp('UnicodeEncode', [values, rowSplits], attrs, name);
}
