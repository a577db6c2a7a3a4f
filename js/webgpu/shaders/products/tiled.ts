// Large products. A workgroup computes a tile of the result from strips of both factors in its
// memory, and fetches the next strips into registers while it multiplies these.

import { STRIP_DEPTH, type TiledProductCommand } from '../../../generated/gpu-commands.js';
import type { Program, ShaderBuilder } from '../shader.js';
import { Factor } from './factor.js';
import { countOf } from './places.js';
import { Block, declareFinish, enterLayer } from './sums.js';
import { range, unroll } from '../unroll.js';

const QUADS = STRIP_DEPTH / 4;

/**
 * A factor's part of the workgroup memory. Its vectors lie as they do in the tensor, and those that
 * neighbouring lanes read are neighbours, so that no two want the same bank.
 */
interface Layout {
  /** From the outermost array inwards. */
  lengths: number[];
  /** The subscripts of a vector, by its row or column and its depth, one of them in fours. */
  written(outer: string, depth: string): string;
  /** Those of a lane's vector number `index`, at depth `k` of quad `q`. */
  read(index: number, k: number): string;
}

function layoutOf(factor: Factor, lanes: number, perLane: number): Layout {
  const lane = factor.name === 'left' ? 'y' : 'x';
  if (!factor.traversal.isAlongDepth) {
    return {
      lengths: [QUADS, 4, perLane / 4, lanes],
      written: (outer, k) => `[${k} / 4][${k} % 4][${outer} / ${lanes}][${outer} % ${lanes}]`,
      read: (index, k) => `[q][${k}][${index}][${lane}]`,
    };
  }
  if (factor.name === 'left') {
    return {
      lengths: [perLane, lanes, QUADS],
      written: (row, q) => `[${row} / ${lanes}][${row} % ${lanes}][${q}]`,
      read: (index) => `[${index}][y][q]`,
    };
  }
  // The spare vector spreads the writes over the banks.
  return {
    lengths: [perLane / 4, 4, QUADS, lanes + 1],
    written: (column, q) =>
      `[${column} / ${4 * lanes}][${column} % 4][${q}][${column} / 4 % ${lanes}]`,
    read: (index) => `[${index >> 2}][${index & 3}][q][x]`,
  };
}

/** The statements with which the workgroup's lanes bring a factor's strips into its memory. */
function stripOf(
  s: ShaderBuilder,
  factor: Factor,
  lanes: number,
  perLane: number,
  allLanes: number,
) {
  const { name, outer } = factor;
  const { isAlongDepth } = factor.traversal;
  const layout = layoutOf(factor, lanes, perLane);
  const type = layout.lengths.reduceRight((item, length) => `array<${item}, ${length}>`, 'vec4f');
  s.declare(`var<workgroup> ${name}Strip: ${type};`);

  // A lane keeps its vector within a line of neighbours, and takes several lines.
  const total = lanes * perLane * QUADS;
  const lineLength = isAlongDepth ? QUADS : (lanes * perLane) / 4;
  const turns = Math.ceil(total / allLanes);
  const within = `(lane % ${lineLength})`;
  const line = (turn: number) => `(lane / ${lineLength} + ${(turn * allLanes) / lineLength})`;
  const ifLoading = (code: string) => `${total < allLanes ? `if (lane < ${total})` : ''} {${code}}`;
  const locate = (role: typeof outer, start: string, isQuad: boolean, base?: string) =>
    range(isQuad ? 1 : turns).map((turn) => {
      const index = `${start} + ${isQuad ? `4 * ${within}` : line(turn)}`;
      return factor.locate(`_${role}${turn}`, role, index, isQuad, base);
    });
  const outers = locate(outer, `${name}First`, !isAlongDepth, `${name}Origin`);
  const depths = locate('depth', 'next', isAlongDepth);
  const load = (turn: number) =>
    factor.load(depths[turn % depths.length], outers[turn % outers.length]);
  const written = (turn: number) =>
    isAlongDepth ? layout.written(line(turn), within) : layout.written(within, line(turn));
  return {
    prepare: `${outers.map(({ code }) => code).join('\n')}
      ${unroll(turns, (turn) => `var ${name}Next${turn} = vec4f();`)}`,
    fetch: ifLoading(`${depths.map(({ code }) => code).join('\n')}
      ${unroll(turns, (turn) => `${name}Next${turn} = ${load(turn)};`)}`),
    share: ifLoading(unroll(turns, (turn) => `${name}Strip${written(turn)} = ${name}Next${turn};`)),
    read: (index: number, k: number) => `${name}Strip${layout.read(index, k)}`,
  };
}

export function tiledProduct(command: TiledProductCommand, s: ShaderBuilder): Program | undefined {
  const { product, rowLanes, columnLanes, rowsPerLane, columnsPerLane } = command;
  const left = new Factor(s, product, 'left');
  const right = new Factor(s, product, 'right');
  if (!declareFinish(s, product, left, right)) return undefined;
  const lanes = rowLanes * columnLanes;
  const [height, width] = [rowLanes * rowsPerLane, columnLanes * columnsPerLane];
  const strips = {
    left: stripOf(s, left, rowLanes, rowsPerLane, lanes),
    right: stripOf(s, right, columnLanes, columnsPerLane, lanes),
  };
  const block = new Block(rowsPerLane, columnsPerLane / 4);
  const fetch = (depth: string) =>
    `{ let next = ${depth}; ${strips.left.fetch} ${strips.right.fetch} }`;
  const rowInTile = left.traversal.isAlongDepth
    ? `blockRow * ${rowLanes} + y`
    : `(blockRow / 4 * ${rowLanes} + y) * 4 + blockRow % 4`;
  const columnInTile = `(quad * ${columnLanes} + x) * 4`;
  return s.forEachWorkgroup(
    `let across = (${countOf(product, 'columns')} + ${width - 1}) / ${width};
    let down = (${countOf(product, 'rows')} + ${height - 1}) / ${height};
    let layer = group / (across * down);
    let leftFirst = group / across % down * ${height};
    let rightFirst = group % across * ${width};
    let x = lane % ${columnLanes};
    let y = lane / ${columnLanes};
    ${enterLayer(product, left, right)}
    ${strips.left.prepare}
    ${strips.right.prepare}
    ${block.declare()}
    ${fetch('begin')}
    for (var depth = begin; depth < end; depth += ${STRIP_DEPTH}) {
      ${strips.left.share}
      ${strips.right.share}
      workgroupBarrier();
      ${fetch(`depth + ${STRIP_DEPTH}`)}
      for (var q = 0u; q < ${QUADS}; q++) {
        ${block.multiply(left, right, ({ name }, index, k) => strips[name].read(index, k))}
      }
      workgroupBarrier();
    }
    ${block.loop(`finish(layer, leftFirst + ${rowInTile}, rightFirst + ${columnInTile}, sums);`)}`,
    lanes,
  );
}
