// Matrix products.

export const CONSTANTS = {
  // A workgroup computes a square of a product with this side, and each invocation 4×4 of it.
  productTile: 64,
};

export const COMMANDS = {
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
};
