// The files that macOS and Windows leave in folders and archives.

const LITTER = /(^|\/)(__MACOSX\/|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)/i;

/** `path` is a name, or a path with `/` between its parts. */
export const isLitter = (path: string) => LITTER.test(path);
