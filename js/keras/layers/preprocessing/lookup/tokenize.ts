// From text to tokens: standardizing, splitting and n-grams.

import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { range } from '../../../../ops/fill.js';
import { concat } from '../../../../ops/join-split.js';
import { add, mul } from '../../../../ops/math-arithmetic.js';
import { cast } from '../../../../ops/math-functions.js';
import { reduceProd } from '../../../../ops/reductions.js';
import { reshape, shape, size } from '../../../../ops/shape.js';
import * as strings from '../../../../ops/strings.js';
import type { RaggedRows } from '../../../../ops/strings.js';
import { applyOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { requireCounts } from '../../checks.js';
import { requireListable } from '../settings.js';
import { dimsOf, sizeOf, withDims } from '../tensors.js';

/** How text is cut into tokens. */
export interface TokenizerConfig {
  /** `'lower'` changes only ASCII letters. */
  standardize:
    | 'lower_and_strip_punctuation'
    | 'lower'
    | 'strip_punctuation'
    | ((text: Tensor) => Tensor)
    | null;
  /** A function takes a vector, and gives what `tl.strings.split` does. */
  split: 'whitespace' | 'character' | ((text: Tensor) => RaggedRows) | null;
  /** The lengths of the runs of tokens to use, or the greatest of them. */
  ngrams: number | readonly number[] | null;
}

// All of ASCII's.
const PUNCTUATION = '[!-/:-@\\[-`{-~]';

const widthsOf = (ngrams: number | readonly number[]) =>
  typeof ngrams === 'number' ? Array.from({ length: ngrams }, (_, index) => index + 1) : ngrams;

export function checkTokenizer({ standardize, split, ngrams }: TokenizerConfig): void {
  const ways = ['lower_and_strip_punctuation', 'lower', 'strip_punctuation', null];
  if (typeof standardize !== 'function') requireChoice('standardize', standardize, ways);
  if (typeof split !== 'function') requireChoice('split', split, ['whitespace', 'character', null]);
  for (const width of [ngrams ?? []].flat()) requireCounts({ ngrams: width });
  if (typeof ngrams === 'number') requireListable('ngrams', ngrams);
}

function standardized(text: Tensor, { standardize: way }: TokenizerConfig): Tensor {
  if (text.dtype !== 'string') throw invalidArgument('It needs strings');
  if (typeof way === 'function') return way(text);
  const lowered = way?.startsWith('lower') ? strings.lower(text) : text;
  return way?.endsWith('punctuation') ? strings.regexReplace(lowered, PUNCTUATION, '') : lowered;
}

/** `0, 1, ..., count`, as int64. */
const countTo = (count: Tensor) => range(add(cast(count, 'int64'), 1));

function characters(text: Tensor): RaggedRows {
  const { values, rowSplits } = strings.unicodeDecode(text, 'UTF-8');
  return {
    values: strings.unicodeEncode({ values, rowSplits: countTo(size(values)) }, 'UTF-8'),
    rowSplits,
  };
}

function ngramsOf({ values, rowSplits }: RaggedRows, widths: readonly number[]): RaggedRows {
  const [grams, splits] = applyOp('StringNGrams', [values, rowSplits], {
    separator: ' ',
    ngram_widths: widths,
    left_pad: '',
    right_pad: '',
    pad_width: 0,
    preserve_short_sequences: false,
  });
  return { values: grams, rowSplits: splits };
}

/** A row of tokens for each element of `text`. */
export function splitTokens(text: Tensor, config: TokenizerConfig): RaggedRows {
  const { split, ngrams } = config;
  const splitter =
    typeof split === 'function' ? split : split === 'character' ? characters : strings.split;
  const rows = splitter(reshape(standardized(text, config), [-1]));
  if (!rows?.values || !rows.rowSplits)
    throw invalidArgument('split must give { values, rowSplits }');
  return ngrams === null ? rows : ngramsOf(rows, widthsOf(ngrams));
}

/** For text that is split already, along its last axis. */
export function wholeTokens(text: Tensor, config: TokenizerConfig): Tensor {
  const tokens = standardized(text, config);
  if (config.ngrams === null) return tokens;
  const widths = widthsOf(config.ngrams);
  const dims = dimsOf(tokens);
  const outer = shape(tokens).slice(':-1');
  const rowSplits = mul(countTo(reduceProd(outer)), cast(sizeOf(tokens, -1), 'int64'));
  const { values } = ngramsOf({ values: reshape(tokens, [-1]), rowSplits }, widths);
  const length = dims.pop() ?? null;
  const count = length && widths.reduce((sum, width) => sum + Math.max(length - width + 1, 0), 0);
  return withDims(reshape(values, concat([outer, [count ?? -1]], 0)), [...dims, count]);
}
