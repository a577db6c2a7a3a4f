// Loops that are spelled out, since an array that a loop indexes may be put in slow memory.

export const range = (length: number): number[] => Array.from({ length }, (_, i) => i);

/** The statements for each number below `count`. */
export const unroll = (count: number, write: (i: number) => string): string =>
  range(count).map(write).join('\n');
