// Gathers, scatters and updates in place. A `unit` is as for a copy.

export const RECORDS = {
  CheckedIndices: {
    values: 'reads',
    // One for each coordinate of an index.
    limits: ['word'],
    // Whether any bad index, or only a negative one, is passed over without a report.
    isLenient: 'word',
    allowsNegative: 'word',
    fault: 'fault',
  },
  RuleUse: {
    rule: 'name',
    // Whether the targets stay as they were if the values came from a bad index.
    isVariable: 'flag',
    values: 'reads',
    targets: ['writes'],
    settings: ['float'],
  },
};

export const COMMANDS = {
  check: { indices: 'CheckedIndices' },
  // The result is [batches, outer, picks] slices, out of [batches, outer, limit].
  gather: {
    indices: 'CheckedIndices',
    unit: 'number',
    source: 'readsBuffer',
    result: 'writesBuffer',
    sourceStart: 'word',
    sliceSize: 'word',
    picks: 'word',
    outer: 'word',
    limit: 'word',
  },
  // A pair is the number of a slice, and the position of an index that picks it.
  sort: { indices: 'CheckedIndices', pairs: 'writesBuffer' },
  merge: { pairs: 'readsBuffer', merged: 'writesBuffer', run: 'word' },
  unique: { pairs: 'readsBuffer', distinct: 'writes', positions: 'writes' },
  denseUpdate: { update: 'RuleUse' },
  sparseUpdate: { update: 'RuleUse', pairs: 'readsBuffer', mentions: 'word', sliceSize: 'word' },
};

export const QUERIES = {
  rule: { name: 'name', dtype: 'dtype' },
};

// What to tell the user of a bad index. It chooses no shader, so it may hold sizes and any text.
export const FAULT_DESCRIPTION = {
  // Whether the host has found one already. The complaint is then the whole message.
  isCertain: 'flag',
  // Stands for the tensor of indices.
  tensorName: 'name',
  // Its shape, less the axis of coordinates.
  positions: ['number'],
  isVector: 'flag',
  numCoordinates: 'number',
  // What follows the index's position and value.
  complaint: 'name',
};
