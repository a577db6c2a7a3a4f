// Element-wise trees, by themselves or inside another shader.

export const RECORDS = {
  // As in src/runtime/fused/program.h.
  Term: { op: 'name', operands: ['number'], dtype: 'dtype', alpha: 'float' },
  // The shader itself supplies a computed operand. `start` is the bits of an immediate one, and for
  // any other the number of its first element in buffer number `buffer`. Of a vector, four
  // neighbours are loaded at once.
  Operand: {
    dtype: 'dtype',
    isComputed: 'flag',
    isImmediate: 'flag',
    isVector: 'flag',
    buffer: 'number',
    start: 'word',
  },
  // The axes have a stride for each operand that is loaded. If `width` is 4, it divides the last.
  Elementwise: {
    width: 'number',
    terms: ['Term'],
    operands: ['Operand'],
    buffers: ['readsBuffer'],
    axes: 'axes',
  },
};

export const COMMANDS = {
  // An item is `width` elements.
  expression: { tree: 'Elementwise', result: 'writesBuffer' },
};

export const QUERIES = {
  formula: { op: 'name', inputs: ['dtype'], output: 'dtype' },
};
