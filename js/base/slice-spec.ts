// Compiles a NumPy-style slice, such as '1:, ::-1', to the arguments of the strided slice ops.

import { describeValue, invalidArgument } from './errors.js';

/** Bit `i` of each mask says how to read entry `i` of `begin`, `end` and `strides`. */
export interface SliceMasks {
  /** Start from the first element in the stride's direction, whatever `begin` says. */
  beginMask?: number;
  /** Go on to the last element in the stride's direction, whatever `end` says. */
  endMask?: number;
  /** The entry stands for all the dimensions that no other entry takes. One bit at most. */
  ellipsisMask?: number;
  /** The entry adds a dimension of size 1. */
  newAxisMask?: number;
  /** The entry picks the index `begin`, and its dimension is left out. */
  shrinkAxisMask?: number;
}

/** What a slice string compiles to. */
export interface SliceSpec extends Readonly<Required<SliceMasks>> {
  readonly begin: readonly number[];
  readonly end: readonly number[];
  readonly strides: readonly number[];
}

// The masks have no bits for more.
const MAX_ENTRIES = 31;
// Strings built from loop counters would otherwise fill the cache for ever.
const MAX_CACHED = 512;
const cache = new Map<string, SliceSpec>();

/**
 * The arguments of `stridedSlice` that a slice string stands for. Entries are separated by commas,
 * and each is an index, `start:stop:step` with any part left out, `...`, or `newaxis` (or `None`).
 *
 * @example
 * const { begin, end, strides, ...masks } = tl.parseSlice('1:, ::-1');
 * // [1, 0], [0, 0], [1, -1], { beginMask: 2, endMask: 3, ellipsisMask: 0, ... }
 * tl.stridedSlice(x, begin, end, strides, masks); // the same as x.slice('1:, ::-1')
 */
export function parseSlice(text: string): SliceSpec {
  let spec = cache.get(text);
  if (!spec) {
    spec = compile(text);
    if (cache.size === MAX_CACHED) cache.clear();
    cache.set(text, spec);
  }
  return spec;
}

function compile(text: string): SliceSpec {
  if (typeof text !== 'string') {
    throw invalidArgument(`A slice must be a string like '1:, 0', but is ${describeValue(text)}`);
  }
  const invalid = (reason: string) =>
    invalidArgument(`Invalid slice ${describeValue(text)}: ${reason}`);
  const toInteger = (part: string) => {
    if (!/^[+-]?\d+$/.test(part)) {
      throw invalid(
        `${describeValue(part)} is not an integer; ` +
          'each entry is an index, start:stop:step, ... or newaxis',
      );
    }
    if (!Number.isSafeInteger(Number(part))) throw invalid(`${describeValue(part)} is too large`);
    return Number(part) || 0;
  };

  const entries = text.split(',').map((entry) => entry.trim());
  if (entries.at(-1) === '') entries.pop();
  if (entries.length > MAX_ENTRIES) throw invalid(`it has more than ${MAX_ENTRIES} entries`);

  const begin = entries.map(() => 0);
  const end = entries.map(() => 0);
  const strides = entries.map(() => 1);
  const masks = { beginMask: 0, endMask: 0, ellipsisMask: 0, newAxisMask: 0, shrinkAxisMask: 0 };
  entries.forEach((entry, i) => {
    const bit = 1 << i;
    if (entry === '') throw invalid(`entry ${i} is empty; ':' takes a whole dimension`);
    if (entry === '...') {
      if (masks.ellipsisMask) throw invalid('it has more than one ellipsis');
      masks.ellipsisMask = bit;
    } else if (entry === 'newaxis' || entry === 'None') {
      masks.newAxisMask |= bit;
    } else if (!entry.includes(':')) {
      begin[i] = toInteger(entry);
      end[i] = begin[i] + 1;
      masks.shrinkAxisMask |= bit;
    } else {
      const [start, stop, step, surplus] = entry.split(':').map((part) => part.trim());
      if (surplus !== undefined) throw invalid(`${describeValue(entry)} has more than two colons`);
      if (start) begin[i] = toInteger(start);
      else masks.beginMask |= bit;
      if (stop) end[i] = toInteger(stop);
      else masks.endMask |= bit;
      if (step) strides[i] = toInteger(step);
      if (strides[i] === 0) throw invalid(`the step of ${describeValue(entry)} is zero`);
    }
  });
  return Object.freeze({
    begin: Object.freeze(begin),
    end: Object.freeze(end),
    strides: Object.freeze(strides),
    ...masks,
  });
}

/** The masks as the attributes of the strided slice ops. */
export function maskAttrs(masks: SliceMasks) {
  return {
    begin_mask: masks.beginMask,
    end_mask: masks.endMask,
    ellipsis_mask: masks.ellipsisMask,
    new_axis_mask: masks.newAxisMask,
    shrink_axis_mask: masks.shrinkAxisMask,
  };
}
