// Copies: the shaders behind slices, slice updates, transposes, tiles, concats and splits.

import {
  TRANSPOSE_TILE,
  WIDEST_ACCESS,
  WORKGROUP_SIZE,
  type ClearCommand,
  type CopyCommand,
  type SpliceCommand,
  type TransposeCommand,
} from '../../../generated/gpu-commands.js';
import { wgslType } from '../elements.js';
import { type ShaderBuilder, walk, type Program } from '../shader.js';
import { unroll } from '../unroll.js';

export function copy(command: CopyCommand, s: ShaderBuilder): Program {
  s.input('load', { ...command.source, element: command.unit });
  s.output('store', { ...command.destination, element: command.unit });
  return s.forEachItem(`
    var source = ${command.sourceStart};
    var destination = ${command.destinationStart};
    ${walk(command.axes, 'id', { source: 'source', destination: 'destination' })}
    store(destination, load(source));`);
}

export function clear({ result }: ClearCommand, s: ShaderBuilder): Program {
  s.output('store', { ...result, element: WIDEST_ACCESS });
  return s.forEachItem(`store(id, ${wgslType(WIDEST_ACCESS).type}());`);
}

/** A workgroup takes a square tile, so that both its reads and its writes are of neighbours. */
export function transpose(command: TransposeCommand, s: ShaderBuilder): Program {
  const { unit, rows, columns } = command;
  const side = TRANSPOSE_TILE;
  const rowsAtOnce = WORKGROUP_SIZE / side;
  const forEachLine = (body: string) =>
    unroll(side / rowsAtOnce, (i) => `{ let y = lane / ${side} + ${i * rowsAtOnce}; ${body} }`);
  s.input('load', { ...command.source, element: unit });
  s.output('store', { ...command.destination, element: unit });
  // The odd length spreads a column over the banks.
  s.declare(`var<workgroup> tile: array<array<${wgslType(unit).type}, ${side + 1}>, ${side}>;`);
  return s.forEachWorkgroup(`
    let across = (${columns} + ${side - 1}) / ${side};
    let down = (${rows} + ${side - 1}) / ${side};
    let top = group / across % down * ${side};
    let left = group % across * ${side};
    var source = ${command.sourceStart};
    var destination = ${command.destinationStart};
    ${walk(command.stack, 'group / across / down', { source: 'source', destination: 'destination' })}
    let x = lane % ${side};
    ${forEachLine(`
      let column = min(left + y, ${columns} - 1);
      tile[y][x] = load(source + column * ${command.sourceStride} + min(top + x, ${rows} - 1));`)}
    workgroupBarrier();
    ${forEachLine(`
      if (top + y < ${rows} && left + x < ${columns}) {
        store(destination + (top + y) * ${command.destinationStride} + left + x, tile[x][y]);
      }`)}`);
}

export function splice(command: SpliceCommand, s: ShaderBuilder): Program {
  const { unit, sources, results, parts } = command;
  sources.forEach((source, i) => s.input(`load${i}`, { ...source, element: unit }));
  results.forEach((result, i) => s.output(`store${i}`, { ...result, element: unit }));
  const moves = parts.map(({ start, columns }, i) => {
    const inPart = `${start} + row * ${columns} + column`;
    return `
      if (column < ${columns}) {
        ${command.isCut ? `store${i}(${inPart}, load0(inWhole))` : `store0(inWhole, load${i}(${inPart}))`};
        return;
      }
      column -= ${columns};`;
  });
  return s.forEachItem(`
    let columns = ${parts.map(({ columns }) => columns).join(' + ')};
    let row = id / columns;
    var column = id - row * columns;
    let inWhole = ${command.wholeStart} + row * ${command.wholeColumns} + column;
    ${moves.join('')}`);
}
