// NumPy's layout of an array: nested brackets, wrapped rows, and only the edges of a large one.

const LINE_WIDTH = 75;
const SUMMARY_THRESHOLD = 1000;
const EDGE_ITEMS = 3;
const ELLIPSIS = '...';

function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, dim) => size * dim, 1);
}

// The positions that are shown along each axis.
function shownPositions(shape: readonly number[]): number[][] {
  const summarize = sizeOf(shape) > SUMMARY_THRESHOLD;
  return shape.map((dim) => {
    const length = summarize ? Math.min(dim, 2 * EDGE_ITEMS) : dim;
    return Array.from({ length }, (_, i) => (i < EDGE_ITEMS ? i : dim - length + i));
  });
}

function wrapRow(words: readonly string[], indent: string, width: number): string {
  let text = '';
  let line = indent;
  for (const word of words) {
    if (line.length > indent.length && line.length + word.length > width) {
      text += `${line.trimEnd()}\n`;
      line = indent;
    }
    line += `${word} `;
  }
  return (text + line).slice(indent.length, -1);
}

/**
 * Lays out an array of rank 1 or more. `formatElements` gets the flat indices of all the elements
 * that are shown, since their common width and notation depend on them alone.
 */
export function layOutArray(
  shape: readonly number[],
  formatElements: (indices: number[]) => string[],
): string {
  if (shape.includes(0)) return '[]';
  const positions = shownPositions(shape);
  const indices = positions.reduce(
    (outer, shown, axis) => outer.flatMap((index) => shown.map((i) => index * shape[axis] + i)),
    [0],
  );
  const words = formatElements(indices);

  let next = 0;
  const block = (axis: number): string => {
    const innerAxes = shape.length - axis - 1;
    const items = positions[axis].map(() => (innerAxes === 0 ? words[next++] : block(axis + 1)));
    if (items.length < shape[axis]) items.splice(EDGE_ITEMS, 0, ELLIPSIS);
    const indent = ' '.repeat(axis + 1);
    // A row leaves room for every closing bracket.
    if (innerAxes === 0) return `[${wrapRow(items, indent, LINE_WIDTH - shape.length)}]`;
    return `[${items.join('\n'.repeat(innerAxes) + indent)}]`;
  };
  return block(0);
}
