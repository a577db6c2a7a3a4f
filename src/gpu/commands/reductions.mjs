// Reductions, and what is computed a row at a time. Their items are workgroups, which are cut into
// teams of `teamSize` lanes, a power of two.

export const COMMANDS = {
  // From a tree of [outer, length, inner] to [outer, parts, inner], with a team for each result, or
  // for each vector of them. It is strided unless `inner` is 1. Only a Mean uses the divisor.
  reduce: {
    op: 'name',
    tree: 'Elementwise',
    result: 'writes',
    teamSize: 'number',
    isStrided: 'flag',
    teams: 'word',
    length: 'word',
    parts: 'word',
    inner: 'word',
    divisor: 'word',
  },
  // See gpu/rows.h. There is one result or none, and so of the summary. In a short row, no lane has
  // more than the tree's width.
  rows: {
    tree: 'Elementwise',
    result: ['writesBuffer'],
    summary: ['writesBuffer'],
    summarized: ['number'],
    summaryStride: 'word',
    summaryLength: 'word',
    teamSize: 'number',
    isShort: 'flag',
    rows: 'word',
    columns: 'word',
  },
  // Along the middle of [outer, length, inner], with a team for each line.
  scan: {
    op: 'name',
    source: 'reads',
    result: 'writes',
    isExclusive: 'flag',
    isReversed: 'flag',
    teamSize: 'number',
    teams: 'word',
    length: 'word',
    inner: 'word',
  },
};

export const QUERIES = {
  reducer: { op: 'name', dtype: 'dtype' },
};
