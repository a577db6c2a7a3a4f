// Small, shallow and channel-wise products. Each lane loads its own factors, for a slice of the
// depth, so that few sums still keep many lanes busy. Slices are added in a fixed order.

import { DIRECT_LANES, type DirectProductCommand } from '../../../generated/gpu-commands.js';
import type { Program, ShaderBuilder } from '../shader.js';
import { Factor, type Located } from './factor.js';
import { countOf } from './places.js';
import { Block, declareFinish, enterLayer } from './sums.js';
import { range, unroll } from '../unroll.js';

const codeOf = (...all: Located[]) => all.map(({ code }) => code).join('\n');

/** Four depths at a time. */
function sumProducts(left: Factor, right: Factor, block: Block): string {
  const locate = (factor: Factor, first: string, count: number) => {
    const { isAlongDepth } = factor.traversal;
    const origin = `${factor.name}Origin`;
    return {
      outers: range(isAlongDepth ? count : 1).map((i) =>
        factor.locate(`Outer${i}`, factor.outer, `${first} + ${i}`, !isAlongDepth, origin),
      ),
      depths: range(isAlongDepth ? 1 : 4).map((k) =>
        factor.locate(`Depth${k}`, 'depth', `depth + ${k}`, isAlongDepth),
      ),
    };
  };
  const at = { left: locate(left, 'row', block.rows), right: locate(right, 'column', 4) };
  const vectorOf = (factor: Factor, index: number, k: number) =>
    factor.load(at[factor.name].depths[k], at[factor.name].outers[index]);
  return `
    ${codeOf(...at.left.outers, ...at.right.outers)}
    for (var depth = begin + 4 * slice; depth < end; depth += 4 * slices) {
      ${codeOf(...at.left.depths, ...at.right.depths)}
      ${block.multiply(left, right, vectorOf)}
    }`;
}

/** One depth at a time, with both factors along the columns. */
function sumChannels(left: Factor, right: Factor, block: Block): string {
  const rows = range(block.rows).map((i) => left.locate(`Row${i}`, 'rows', `row + ${i}`, false));
  const [columns, depths] = [
    [left, right].map((each) =>
      each.locate('Column', 'columns', 'column', true, `${each.name}Origin`),
    ),
    [left, right].map((each) => each.locate('Depth', 'depth', 'depth', false)),
  ];
  return `
    ${codeOf(...rows, ...columns)}
    for (var depth = begin + slice; depth < end; depth += slices) {
      ${codeOf(...depths)}
      let b = ${right.load(depths[1], columns[1])};
      ${block.each((sum, i) => `${sum} = fma(${left.load(depths[0], columns[0], rows[i])}, b, ${sum});`)}
    }`;
}

/** Statements that share the lanes' sums, and that add those of row `i` to `total`. */
interface Combination {
  share: string;
  gather: string;
}

const throughMemory = (block: Block): Combination => ({
  share: block.each((sum, i) => `partials[${i}][lane] = ${sum};`),
  gather: `for (var other = 0u; other < slices; other++) {
    total += partials[i][lane + ((other - slice) << sliceShift)];
  }`,
});

/** For a workgroup with one block. Whichever lanes lead their subgroups say so in a mask. */
function bySubgroups(s: ShaderBuilder, block: Block): Combination {
  s.enable('subgroups');
  s.declare(`var<workgroup> leaders: array<atomic<u32>, ${DIRECT_LANES / 32}>;`);
  const gatherWord = (word: number) => `
    for (var mask = atomicLoad(&leaders[${word}]); mask != 0; mask &= mask - 1) {
      total += partials[i][${32 * word} + firstTrailingBit(mask)];
    }`;
  return {
    share: `${block.each((sum) => `${sum} = subgroupAdd(${sum});`)}
      if (subgroupElect()) {
        atomicOr(&leaders[lane / 32], 1u << (lane % 32));
        ${throughMemory(block).share}
      }`,
    gather: unroll(DIRECT_LANES / 32, gatherWord),
  };
}

/** The slices of a block add up their sums, and take turns at its rows. */
function finishTogether(command: DirectProductCommand, s: ShaderBuilder, block: Block): string {
  s.declare(`var<workgroup> partials: array<array<vec4f, ${DIRECT_LANES}>, ${block.rows}>;`);
  const { share, gather } =
    command.hasOnlySlices && s.features.subgroups ? bySubgroups(s, block) : throughMemory(block);
  return `
    ${share}
    workgroupBarrier();
    if (part >= ${command.product.parts}) { return; }
    for (var i = slice; i < ${block.rows}; i += slices) {
      var total = vec4f();
      ${gather}
      finish(layer, row + i, column, total);
    }`;
}

export function directProduct(
  command: DirectProductCommand,
  s: ShaderBuilder,
): Program | undefined {
  const { product, rowsPerLane, hasSlicesFirst } = command;
  const left = new Factor(s, product, 'left');
  const right = new Factor(s, product, 'right');
  if (!declareFinish(s, product, left, right)) return undefined;
  const block = new Block(rowsPerLane, 1);
  const finishAlone = `
    if (part >= ${product.parts}) { return; }
    ${block.loop('finish(layer, row + blockRow, column, sums);')}`;
  // A layer beyond the last has no depth to sum, and so loads nothing.
  return s.forEachWorkgroup(
    `let columnBits = ${command.columnBits};
    let sliceBits = ${command.hasSlices ? command.sliceBits : '0u'};
    let slices = 1u << sliceBits;
    let sliceShift = ${hasSlicesFirst ? '0u' : 'columnBits'};
    let slice = (lane >> sliceShift) & (slices - 1);
    let x = (lane >> ${hasSlicesFirst ? 'sliceBits' : 0}) & ((1u << columnBits) - 1);
    let across = ((${countOf(product, 'columns')} - 1) >> (columnBits + 2)) + 1;
    let down = (${countOf(product, 'rows')} + ${rowsPerLane - 1}) / ${rowsPerLane};
    let band = group / across;
    let blockBits = columnBits + sliceBits;
    let y = band * (${DIRECT_LANES}u >> blockBits) + (lane >> blockBits);
    let layer = y / down;
    let row = (y - layer * down) * ${rowsPerLane};
    let column = (((group - band * across) << columnBits) + x) * 4;
    ${enterLayer(product, left, right)}
    ${block.declare()}
    ${(command.isChannelwise ? sumChannels : sumProducts)(left, right, block)}
    ${command.hasSlices ? finishTogether(command, s, block) : finishAlone}`,
    DIRECT_LANES,
  );
}
