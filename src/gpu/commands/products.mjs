// Products and convolutions. Each is a sum over `depth` of left × right, for every matrix of
// `stack`, row and column. Those four are lists of axes, along which the three tensors are walked.

export const CONSTANTS = {
  // How much of the depth a tile has in workgroup memory at once.
  stripDepth: 16,
  // The invocations in a workgroup of `directProduct`.
  directLanes: 128,
};

export const RECORDS = {
  // `strides` are of the left factor, the right one and the result. An axis may also move each by
  // `steps` along spatial dimension 1, 2 or 3. If `fixedSize` is not 0, it is `size`.
  ProductAxis: {
    size: 'word',
    fixedSize: 'number',
    strides: ['word'],
    dimension: 'number',
    steps: ['word'],
  },
  // A tensor has no elements where its coordinate, which is `start` at first, is not below `limit`.
  Edge: { dimension: 'number', start: 'word', limit: 'word' },
  // Neighbours in memory lie along the depth, or else along the rows or columns. Of a vector, four
  // are taken at once.
  Traversal: { start: 'word', edges: ['Edge'], isAlongDepth: 'flag', isVector: 'flag' },
  Product: {
    left: 'reads',
    right: 'reads',
    result: 'writes',
    traversals: ['Traversal'],
    stack: ['ProductAxis'],
    rows: ['ProductAxis'],
    columns: ['ProductAxis'],
    depth: ['ProductAxis'],
    // Of those four.
    counts: ['word'],
    // Each part of the depth gives a result of its own, `partStride` after the one before.
    parts: 'word',
    partDepth: 'word',
    partStride: 'word',
    // Whether a term beyond an edge is left out. Otherwise a factor is 0 there.
    skipsPadding: 'flag',
    // Applied to the sums, one after another.
    epilogue: ['Elementwise'],
  },
};

export const COMMANDS = {
  // An item is a tile.
  tiledProduct: {
    product: 'Product',
    rowLanes: 'number',
    columnLanes: 'number',
    rowsPerLane: 'number',
    columnsPerLane: 'number',
  },
  // An item is a workgroup. Some bits of a lane's number choose its four columns, some its slice of
  // the depth, and the rest its rows. If it `isChannelwise`, the left factor varies with the column.
  directProduct: {
    product: 'Product',
    rowsPerLane: 'number',
    isChannelwise: 'flag',
    hasSlices: 'flag',
    hasSlicesFirst: 'flag',
    hasOnlySlices: 'flag',
    columnBits: 'word',
    sliceBits: 'word',
  },
  // Of channels-last images, with one output for each channel. An item is four channels of `run`
  // neighbours in a row, whose windows are `runStride` apart and not dilated if there are several.
  // Lists are for the height and the width.
  depthwise: {
    input: 'reads',
    filter: 'reads',
    result: 'writes',
    run: 'number',
    runStride: 'number',
    taps: ['number'],
    channels: 'word',
    inputSize: ['word'],
    outputSize: ['word'],
    strides: ['word'],
    dilations: ['word'],
    padding: ['word'],
    epilogue: ['Elementwise'],
  },
};
