// Pooling, resampling and ranking. An invocation takes `width` neighbouring channels of one pixel.

export const CONSTANTS = {
  // Windows up to this size along an axis are spelled out tap by tap.
  maxUnrolledTaps: 3,
  // The windows that a workgroup takes when its invocations share their taps.
  sharedWindows: 8,
};

export const RECORDS = {
  PooledAxis: {
    // The same as `taps`, or 0 if there are too many to spell out.
    unrolledTaps: 'number',
    input: 'word',
    output: 'word',
    taps: 'word',
    stride: 'word',
    padBefore: 'word',
  },
  // Its tensors are [images, ...axes, channels]. Where channels come first, each is an image.
  Pooling: {
    rule: 'name',
    width: 'number',
    axes: ['PooledAxis'],
    channels: 'word',
    sources: ['reads'],
    result: 'writes',
  },
  // An output position, times `scale`, is an input position.
  ResizedAxis: { input: 'word', output: 'word', scale: 'float' },
  Resizing: {
    method: 'name',
    alignsCorners: 'flag',
    hasHalfPixels: 'flag',
    width: 'number',
    axes: ['ResizedAxis'],
    channels: 'word',
    source: 'reads',
    result: 'writes',
  },
};

export const COMMANDS = {
  // An invocation for each window. The places of maxima are counted modulo `period`.
  pool: { pooling: 'Pooling', period: 'word' },
  // The same for windows that are few and large.
  poolTogether: { pooling: 'Pooling', numWindows: 'word' },
  // An invocation for each input pixel, which sums what it gets from the windows over it.
  unpool: { pooling: 'Pooling' },
  // The greatest sum of an element of source 0 and the weight over it, in source 1.
  dilate: { pooling: 'Pooling', dilations: ['word'] },
  resize: { resizing: 'Resizing' },
  // The gradient, from the axes' outputs to their inputs.
  resizeBack: { resizing: 'Resizing' },
  // ScaleAndTranslate along the middle axis of [outer, input, inner]. Output position `x` shows the
  // input within `reach` of `(x + 0.5) * step - shift`.
  filterAxis: {
    curve: 'name',
    width: 'number',
    input: 'word',
    output: 'word',
    inner: 'word',
    step: 'float',
    shift: 'float',
    reach: 'float',
    inverseSpread: 'float',
    source: 'reads',
    result: 'writes',
  },
  crop: {
    isNearest: 'flag',
    width: 'number',
    imageSizes: ['word'],
    cropSizes: ['word'],
    channels: 'word',
    outside: 'float',
    source: 'reads',
    boxes: 'reads',
    boxIndices: 'reads',
    result: 'writes',
  },
  localResponse: {
    stage: 'name',
    sources: ['reads'],
    result: 'writes',
    channels: 'word',
    radius: 'word',
    bias: 'float',
    alpha: 'float',
    beta: 'float',
  },
  // Gives the `order` of the greatest `kept` in each run of a row, or in each pair of runs if there is
  // a `previous` order. The last pass has `values`, and rows of length `kept`.
  rankRuns: {
    source: 'reads',
    previous: ['reads'],
    order: 'writes',
    values: ['writes'],
    length: 'word',
    run: 'word',
    kept: 'word',
  },
};
