// What the shaders of products share: which sums a lane has, adding to them, and storing them.

import type { Product } from '../../../generated/gpu-commands.js';
import type { ShaderBuilder } from '../shader.js';
import { declareEpilogue } from './epilogue.js';
import type { Factor } from './factor.js';
import { countOf, Places } from './places.js';
import { range, unroll } from '../unroll.js';

/**
 * Statements that give `matrix`, `part`, the depths from `begin` to `end`, and the places
 * `leftOrigin` and `rightOrigin`, for a `layer` that counts the matrices of every part.
 */
export function enterLayer(product: Product, left: Factor, right: Factor): string {
  return `
    let part = layer / ${countOf(product, 'stack')};
    let matrix = layer - part * ${countOf(product, 'stack')};
    let begin = part * ${product.partDepth};
    let end = min(begin + ${product.partDepth}, ${countOf(product, 'depth')});
    let leftOrigin = ${left.origin('matrix')};
    let rightOrigin = ${right.origin('matrix')};`;
}

/** The vectors `sum{row}_{quad}` of a lane, each for four columns. */
export class Block {
  constructor(
    readonly rows: number,
    readonly quads: number,
  ) {}

  each(write: (sum: string, row: number, quad: number) => string): string {
    return unroll(this.rows, (row) =>
      unroll(this.quads, (quad) => write(`sum${row}_${quad}`, row, quad)),
    );
  }

  declare(): string {
    return this.each((sum) => `var ${sum} = vec4f();`);
  }

  /** Runs `body` with each one's `sums`, `blockRow` and `quad`, from a single copy of its code. */
  loop(body: string): string {
    return `
      for (var i = 0u; i < ${this.rows * this.quads}; i++) {
        var sums = vec4f();
        switch i {
          ${this.each((sum, row, quad) => `case ${row * this.quads + quad}: { sums = ${sum}; }`)}
          default: {}
        }
        let blockRow = i / ${this.quads};
        let quad = i % ${this.quads};
        ${body}
      }`;
  }

  /**
   * Adds four depths' terms. A factor that lies along the depth gives a vector for each row or
   * column, and any other one for four of them at each depth `k`.
   */
  multiply(
    left: Factor,
    right: Factor,
    vectorOf: (factor: Factor, index: number, k: number) => string,
  ): string {
    const [isLeftDeep, isRightDeep] = [left, right].map(({ traversal }) => traversal.isAlongDepth);
    const load = (factor: Factor, name: string, count: number, k = 0) =>
      unroll(count, (i) => `let ${name}${i} = ${vectorOf(factor, i, k)};`);
    const addTerms = (k: number) =>
      this.each((sum, row, quad) => {
        const a = isLeftDeep ? `a${row}[${k}]` : `a${row >> 2}[${row & 3}]`;
        const columns = range(4).map((i) => `b${4 * quad + i}[${k}]`);
        const b = isRightDeep ? `vec4f(${columns.join(', ')})` : `b${quad}`;
        return `${sum} = fma(vec4f(${a}), ${b}, ${sum});`;
      });
    const atDepth = (k: number) => `{
      ${isLeftDeep ? '' : load(left, 'a', this.rows / 4, k)}
      ${isRightDeep ? '' : load(right, 'b', this.quads, k)}
      ${addTerms(k)}
    }`;
    return `
      ${isLeftDeep ? load(left, 'a', this.rows) : ''}
      ${isRightDeep ? load(right, 'b', 4 * this.quads) : ''}
      ${unroll(4, atDepth)}`;
  }
}

/**
 * Declares `withoutPadding`, which takes a sum again if it is NaN. Only then can it matter that a
 * term beyond an edge was 0 times something, and not left out.
 */
function declareWithoutPadding(s: ShaderBuilder, product: Product, left: Factor, right: Factor) {
  s.declare(`
    fn withoutPadding(sum: f32, layer: u32, row: u32, column: u32) -> f32 {
      if (!isNan(sum)) { return sum; }
      ${enterLayer(product, left, right)}
      let leftStart = leftOrigin + ${left.along('rows', 'row')} + ${left.along('columns', 'column')};
      let rightStart = rightOrigin + ${right.along('columns', 'column')};
      var total = 0.0;
      for (var k = begin; k < end && !isNan(total); k++) {
        let a = leftStart + ${left.along('depth', 'k')};
        let b = rightStart + ${right.along('depth', 'k')};
        if (${left.contains('a')} & ${right.contains('b')}) {
          total += ${left.loadOne('a')} * ${right.loadOne('b')};
        }
      }
      return total;
    }`);
}

/**
 * Declares `finish(layer, row, column, sums)`, which stores those of four columns that exist. False
 * if the epilogue has no formula.
 */
export function declareFinish(
  s: ShaderBuilder,
  product: Product,
  left: Factor,
  right: Factor,
): boolean {
  const result = new Places(s, product, 'result');
  const width = result.traversal.isVector ? 4 : 1;
  const [stack, rows, columns] = (['stack', 'rows', 'columns'] as const).map((role) =>
    countOf(product, role),
  );
  s.output('store', product.result, width);
  if (product.skipsPadding) declareWithoutPadding(s, product, left, right);
  const eachColumn = (body: string) =>
    `for (var i = 0u; i < 4; i++) { if (column + i < ${columns}) { ${body} } }`;
  const repair = eachColumn('sums[i] = withoutPadding(sums[i], layer, row, column + i);');
  const storeAt = (column: string, value: string) => `
    let place = start + ${result.along('columns', column)};
    let index = ${result.offsetOf('place')};
    if ${result.contains('place')} {
      store(part * ${product.partStride} + index, epilogue(index, ${value}));
    }`;
  s.declare(`
    fn finish(layer: u32, row: u32, column: u32, given: vec4f) {
      if (row >= ${rows} || column >= ${columns}) { return; }
      var sums = given;
      ${product.skipsPadding ? repair : ''}
      let part = layer / ${stack};
      let start = ${result.origin(`layer - part * ${stack}`)} + ${result.along('rows', 'row')};
      ${width === 4 ? storeAt('column', 'sums') : eachColumn(storeAt('column + i', 'sums[i]'))}
    }`);
  return declareEpilogue(s, product.epilogue, width);
}
