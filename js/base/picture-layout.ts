// How a model's input holds one picture.

type Size = number | null;

const isChannels = (size: Size | undefined) => [1, 3, 4].includes(size!);

/** What each axis holds: a batch, channels, rows or columns. `undefined` if no picture fits. */
export function pictureLayoutOf(shape: readonly Size[]): string | undefined {
  const last = shape.at(-1);
  const isBatch = (shape[0] ?? 1) === 1;
  if (shape.length === 4 && isBatch) {
    if (!isChannels(last) && isChannels(shape[1])) return 'NCHW';
    if (isChannels(last) || last === null) return 'NHWC';
  } else if (shape.length === 3) {
    if (!isChannels(last) && isChannels(shape[0])) return 'CHW';
    if (isChannels(last) || last === null) return 'HWC';
    if (isBatch) return 'NHW';
  }
  return undefined;
}
