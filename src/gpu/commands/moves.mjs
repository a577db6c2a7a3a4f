// Copies. A `unit` is the number of bytes that an invocation moves. Starts and strides count those.

export const CONSTANTS = { transposeTile: 32 };

export const RECORDS = {
  // The input is the middle of the output, from `before` on.
  BorderedAxis: { hasBorder: 'flag', input: 'word', output: 'word', before: 'word' },
  // An element of so many bytes.
  Filling: { value: 'readsBuffer', bytes: 'number', start: 'word' },
  SplicedPart: { start: 'word', columns: 'word' },
};

const COPY = {
  unit: 'number',
  source: 'readsBuffer',
  destination: 'writesBuffer',
  sourceStart: 'word',
  destinationStart: 'word',
};

export const COMMANDS = {
  clear: { result: 'writesBuffer' },
  copy: { ...COPY, axes: { axes: ['source', 'destination'] } },
  // Copies matrices whose source is dense down a column, and whose destination is dense along a row.
  transpose: {
    ...COPY,
    rows: 'word',
    columns: 'word',
    sourceStride: 'word',
    destinationStride: 'word',
    stack: { axes: ['source', 'destination'] },
  },
  // Joins the sources side by side into some columns of one result, or cuts one source likewise.
  splice: {
    unit: 'number',
    isCut: 'flag',
    sources: ['readsBuffer'],
    results: ['writesBuffer'],
    parts: ['SplicedPart'],
    wholeStart: 'word',
    wholeColumns: 'word',
  },
  // With no filling, the border Fill gives zeros.
  extend: {
    unit: 'number',
    border: 'name',
    source: 'readsBuffer',
    result: 'writesBuffer',
    sourceStart: 'word',
    axes: ['BorderedAxis'],
    filling: ['Filling'],
  },
  // From the axes' outputs to their inputs.
  foldBorders: { border: 'name', source: 'reads', result: 'writes', axes: ['BorderedAxis'] },
  // The indices are [outer, inner], and the result is [outer, depth, inner].
  oneHot: {
    unit: 'number',
    indices: 'reads',
    on: 'reads',
    off: 'reads',
    result: 'writes',
    depth: 'word',
    inner: 'word',
  },
  // Keeps so many diagonals below and above the main one.
  band: {
    unit: 'number',
    source: 'reads',
    result: 'writes',
    rows: 'word',
    columns: 'word',
    lower: 'word',
    upper: 'word',
  },
};
