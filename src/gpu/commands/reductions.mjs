// Reductions, and what is computed a row at a time.

export const COMMANDS = {
  // From [outer, length, inner] to [outer, parts, inner].
  reduce: {
    op: 'name',
    source: 'reads',
    result: 'writes',
    length: 'word',
    parts: 'word',
    inner: 'word',
  },
  // From [outer, length, inner] to [outer, inner].
  extreme: { isMax: 'flag', source: 'reads', result: 'writes', length: 'word', inner: 'word' },
  softmax: { isLog: 'flag', logits: 'reads', result: 'writes', columns: 'word' },
};

export const QUERIES = {
  reducer: { op: 'name', dtype: 'dtype' },
};
