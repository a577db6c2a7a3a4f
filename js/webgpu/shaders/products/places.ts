// Where a product's elements lie. A tensor's place is the sum of one for each role. It is an
// offset, or if the tensor has edges, a vector of that and three coordinates. All wrap around.

import type { Product, ProductAxis, Traversal } from '../../../generated/gpu-commands.js';
import type { ShaderBuilder } from '../shader.js';

const SIDES = ['left', 'right', 'result'] as const;
const ROLES = ['stack', 'rows', 'columns', 'depth'] as const;

export type Side = (typeof SIDES)[number];
export type Role = (typeof ROLES)[number];

/** An expression for the number of places in that role. */
export const countOf = (product: Product, role: Role): string =>
  product.counts[ROLES.indexOf(role)];

export class Places {
  readonly traversal: Traversal;
  readonly type: string;

  constructor(
    private readonly s: ShaderBuilder,
    private readonly product: Product,
    private readonly side: Side,
  ) {
    this.traversal = product.traversals[SIDES.indexOf(side)];
    this.type = this.#hasEdges ? 'vec4u' : 'u32';
  }

  /** The place of the matrix with that number. */
  origin(matrix: string): string {
    const { start, edges } = this.traversal;
    const coordinate = (dimension: number) =>
      edges.find((edge) => edge.dimension === dimension)?.start;
    return `${this.#place(start, coordinate)} + ${this.along('stack', matrix)}`;
  }

  /** How far `index` along the role's axes moves the place. */
  along(role: Role, index: string): string {
    const name = `${this.side}_${role}`;
    const moves = this.product[role].map((axis, i) => {
      const size = axis.fixedSize || axis.size;
      const move = `place += at * ${this.#stepOf(axis)};`;
      return i === 0
        ? `{ let at = rest; ${move} }`
        : `{ let next = rest / ${size}; let at = rest - next * ${size}; rest = next; ${move} }`;
    });
    this.s.declare(`
      fn ${name}(index: u32) -> ${this.type} {
        var rest = index;
        var place = ${this.type}();
        ${moves.reverse().join('\n')}
        return place;
      }`);
    return `${name}(${index})`;
  }

  offsetOf(place: string): string {
    return this.#hasEdges ? `${place}.x` : place;
  }

  /** Whether the tensor has an element there. */
  contains(place: string): string {
    const tests = this.traversal.edges.map(
      ({ dimension, limit }) => `(${place}[${dimension}] < ${limit})`,
    );
    return `(${tests.join(' & ') || 'true'})`;
  }

  get #hasEdges(): boolean {
    return this.traversal.edges.length > 0;
  }

  #stepOf(axis: ProductAxis): string {
    const side = SIDES.indexOf(this.side);
    return this.#place(axis.strides[side], (dimension) =>
      dimension === axis.dimension ? axis.steps[side] : undefined,
    );
  }

  #place(offset: string, coordinate: (dimension: number) => string | undefined): string {
    if (!this.#hasEdges) return offset;
    return `vec4u(${offset}, ${[1, 2, 3].map((dimension) => coordinate(dimension) ?? 0).join(', ')})`;
  }
}
