// Loads one factor of a product, four neighbours at a time. It is 0 beyond its edges and from the
// depth `end` on. Beyond the last row or column it repeats that one, whose sums are not stored.

import type { Product } from '../../../generated/gpu-commands.js';
import type { ShaderBuilder } from '../shader.js';
import { countOf, Places, type Role } from './places.js';
import { range } from '../unroll.js';

/** Statements that compute the place of an index, or those of four neighbours. */
export interface Located {
  code: string;
  places: string[];
  /** For each, whether it is in the range that is summed. */
  tests?: string[];
}

export class Factor extends Places {
  /** The role, other than the depth, that this factor alone has. */
  readonly outer: Role;
  readonly #count: (role: Role) => string;

  constructor(
    s: ShaderBuilder,
    product: Product,
    readonly name: 'left' | 'right',
  ) {
    super(s, product, name);
    this.outer = name === 'left' ? 'rows' : 'columns';
    this.#count = (role) => countOf(product, role);
    const { isVector } = this.traversal;
    const type = isVector ? 'vec4f' : 'f32';
    s.input(`${name}At`, product[name], isVector ? 4 : 1);
    s.declare(`
      fn ${name}(place: ${this.type}, isWanted: bool) -> ${type} {
        var value = ${type}();
        if (isWanted & ${this.contains('place')}) { value = ${name}At(${this.offsetOf('place')}); }
        return value;
      }`);
  }

  /** `index` along `role`, and if `isQuad` the next three too, added to the place `base`. */
  locate(label: string, role: Role, index: string, isQuad: boolean, base?: string): Located {
    const isVector = isQuad && this.traversal.isVector;
    const indices = range(isQuad && !isVector ? 4 : 1).map((i) => `${index} + ${i}`);
    const places = indices.map((_, i) => `${this.name}${label}_${i}`);
    const last = `${this.#count(role)} - ${isVector ? 4 : 1}`;
    const statements = indices.map((each, i) => {
      const move = this.along(role, role === 'depth' ? each : `min(${each}, ${last})`);
      return `let ${places[i]} = ${base ? `${base} + ` : ''}${move};`;
    });
    const tests = role === 'depth' ? indices.map((each) => `${each} < end`) : undefined;
    return { code: statements.join('\n'), places, tests };
  }

  /** The vec4f at the sum of the places, of which one is a quad. */
  load(depth: Located, ...others: Located[]): string {
    const loadAt = (i: number) => {
      const pick = (list: string[]) => list[i % list.length];
      const place = [depth, ...others].map(({ places }) => pick(places)).join(' + ');
      return `${this.name}(${place}, ${pick(depth.tests!)})`;
    };
    return this.traversal.isVector ? loadAt(0) : `vec4f(${range(4).map(loadAt).join(', ')})`;
  }

  /** The f32 at a place that the tensor contains. */
  loadOne(place: string): string {
    const offset = this.offsetOf(place);
    const load = `${this.name}At`;
    return this.traversal.isVector
      ? `${load}(${offset} & ~3u)[${offset} & 3]`
      : `${load}(${offset})`;
  }
}
