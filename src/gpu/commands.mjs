// The commands that src/gpu gives and js/webgpu/shaders carries out. From these definitions,
// scripts/build/gpu-commands.mjs writes "gpu/commands.h" and js/generated/gpu-commands.ts.
//
// A field is one of these:
//   name, dtype, flag, number   Chooses the shader's variant. Never a size, nor a user's text.
//   word, float                 A parameter of 32 bits. Shaders wrap around, so it may be negative.
//   reads, writes               A tensor: its buffer, its dtype and where its elements start.
//   readsBuffer, writesBuffer   Only a tensor's buffer.
//   fault                       An encoded FaultDescription, or nothing.
//   axes                        An index space, with a list of strides along each axis.
//   { axes: [NAME, ...] }       The same with named strides.
//   [FIELD]                     A list.
//   RECORD                      One of the RECORDS.
// A list's length and an index space's rank also choose the variant.

const workgroupSize = 256;

export const CONSTANTS = {
  // Also the length of the runs that the first pass of a sort orders.
  workgroupSize,
  // A workgroup computes a square of a product with this side, and each invocation 4×4 of it.
  productTile: 4 * Math.sqrt(workgroupSize),
  // The most bytes that one access moves. Device memory comes in whole units of this size.
  widestAccess: 16,
  // What one command may have. WebGPU's default is 8 storage buffers in a stage.
  maxParameters: 124,
  maxBuffers: 8,
};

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
  // An operand of an expression. `start` is the bits of an immediate one, and for any other the
  // number of its first element in the command's buffer number `buffer`.
  Operand: { dtype: 'dtype', isImmediate: 'flag', buffer: 'number', start: 'word' },
  // As in proto/fusion.proto.
  Term: { op: 'name', operands: ['number'], dtype: 'dtype', alpha: 'float' },
};

// A `unit` is the number of bytes that an invocation moves. Starts, sizes and strides count those.
export const COMMANDS = {
  clear: { result: 'writesBuffer' },
  copy: {
    unit: 'number',
    source: 'readsBuffer',
    destination: 'writesBuffer',
    sourceStart: 'word',
    destinationStart: 'word',
    axes: { axes: ['source', 'destination'] },
  },

  // The axes have a stride for each operand that is not immediate.
  expression: {
    terms: ['Term'],
    operands: ['Operand'],
    buffers: ['readsBuffer'],
    result: 'writesBuffer',
    axes: 'axes',
  },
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
  matmul: {
    left: 'reads',
    right: 'reads',
    result: 'writes',
    rows: 'word',
    columns: 'word',
    depth: 'word',
    leftRowStride: 'word',
    leftDepthStride: 'word',
    rightDepthStride: 'word',
    rightColumnStride: 'word',
    stack: { axes: ['left', 'right'] },
  },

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

// Whether the shaders can do something.
export const QUERIES = {
  formula: { op: 'name', inputs: ['dtype'], output: 'dtype' },
  reducer: { op: 'name', dtype: 'dtype' },
  rule: { name: 'name', dtype: 'dtype' },
};

// What to tell the user of a bad index. It chooses no shader, so it may hold sizes and any text.
export const FAULT_DESCRIPTION = {
  // Stands for the tensor of indices.
  tensorName: 'name',
  // Its shape, less the axis of coordinates.
  positions: ['number'],
  isVector: 'flag',
  numCoordinates: 'number',
  // What follows the index's position and value.
  complaint: 'name',
};
