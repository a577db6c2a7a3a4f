// Copies. A `unit` is the number of bytes that an invocation moves. Starts and strides count those.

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
};
