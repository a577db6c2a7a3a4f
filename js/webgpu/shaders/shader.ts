// What all shaders share: their bindings, their parameters, and how work is numbered.

import { MAX_PARAMETERS, WORKGROUP_SIZE } from '../../generated/gpu-commands.js';
import { HEADER_WORDS, type Access, type Axis, type Binding } from './command-reader.js';
import { wgslType, type Element } from './elements.js';
import { functionsFor } from './library.js';

export const PARAMETER_WORDS = HEADER_WORDS + MAX_PARAMETERS;

/** The parameters have binding 0, and a command's buffers those from 1 on. */
export const FAULT_RECORD_BINDING = 64;

/** A u32 that no compiler knows to be 0: the top bit of the count. */
export const HIDDEN_ZERO = '(words[0].x >> 31)';

/** The optional parts of WGSL that a device has. Every shader can do without. */
export interface Features {
  subgroups: boolean;
  f16: boolean;
}

/** How many neighbouring elements one access takes. */
export type Width = 1 | 4;

/** The components of a vector. */
export const LANES = [0, 1, 2, 3];

export const vectorOf = (type: string, width: number) => (width === 1 ? type : `vec4<${type}>`);

export interface Program {
  code: string;
  /** How many of a command's items one workgroup takes. */
  itemsPerWorkgroup: number;
  /** Whether it reads and writes the fault record. */
  usesFaultRecord: boolean;
  /** Whether it does nothing when an input came from a bad index. */
  isGuarded: boolean;
}

export interface Shader extends Program {
  /** For each buffer that the core binds, whether it is written. */
  writes: boolean[];
}

/** A buffer, seen as elements from number `first` on. */
interface View<A extends Access> extends Binding<A> {
  element: Element;
  first?: string;
}

export const MAX_FAILED_CHECKS = 1024;
/** Where `numFailed` is in the fault record. */
export const FAILED_CHECKS_WORD = 4 + 2 * PARAMETER_WORDS;
export const FAULT_RECORD_BYTES = 4 * (FAILED_CHECKS_WORD + 2 + MAX_FAILED_CHECKS);

// `first`, `last` and `failed` are the serial numbers of commands that met a bad index. `position`
// and `coordinates` describe the earliest such index of the first of them.
const FAULT_RECORD = `
struct Fault {
  isClaimed: atomic<u32>,
  first: u32,
  last: atomic<u32>,
  position: u32,
  coordinates: array<vec2u, ${PARAMETER_WORDS}>,
  numFailed: atomic<u32>,
  failed: array<u32, ${MAX_FAILED_CHECKS}>,
}`;

/**
 * Statements that move each of the variables `offsets` by its strides, to the element of `axes`
 * numbered `index`.
 */
export function walk<Strides extends object>(
  axes: Axis<Strides>[],
  index: string,
  offsets: NoInfer<Strides>,
): string {
  const steps = axes.map(({ size, strides }, axis) => {
    const moves = Object.entries(strides)
      .map(([name, stride]) => `${offsets[name as keyof Strides]} += at * ${stride};`)
      .join(' ');
    return axis === 0
      ? `{ let at = rest; ${moves} }`
      : `{ let next = rest / ${size}; let at = rest - next * ${size}; rest = next; ${moves} }`;
  });
  return `var rest = ${index};\n${steps.reverse().join('\n')}`;
}

export class ShaderBuilder {
  readonly #declarations = new Set<string>();
  #usesFaultRecord = false;
  readonly #extensions = new Set<keyof Features>();
  #isGuarded = false;

  constructor(readonly features: Features) {}

  /** Turns on one of the device's features. With subgroups come `subgroupLane` and `subgroupSize`. */
  enable(feature: keyof Features): void {
    this.#extensions.add(feature);
  }

  /** Declaring the same again does nothing. */
  declare(code: string): void {
    this.#declarations.add(code);
  }

  /** Declares a buffer as an array of `type`. */
  buffer(name: string, { binding, access }: Binding, type: string): void {
    this.declare(`@group(0) @binding(${binding}) var<storage, ${access}> ${name}: array<${type}>;`);
  }

  /**
   * Declares `name(index)` to read an element, or a vector of four that are at most a word each. The
   * place of the first of those in the buffer must be a multiple of 4. A float16 is an f32 here.
   */
  input(name: string, view: View<'read'>, width: Width = 1): void {
    const { type, bits, unpack } = wgslType(view.element);
    const data = `${name}Data`;
    const declare = (stored: string, body: string) => {
      this.buffer(data, view, stored);
      this.declare(
        `fn ${name}(index: u32) -> ${vectorOf(type, width)} { let at = ${view.first ?? 0} + index; ${body} }`,
      );
    };
    if (bits >= 32) return declare(vectorOf(type, width), `return ${data}[at / ${width}];`);
    if (width === 1) {
      const value = unpack(`${data}[at / ${32 / bits}]`, `(at % ${32 / bits}) * ${bits}`);
      return declare('u32', `return ${value};`);
    }
    const values = LANES.map((i) =>
      unpack(bits === 8 ? 'four' : `four[${i >> 1}]`, `${(i * bits) % 32}`),
    );
    declare(
      bits === 8 ? 'u32' : 'vec2u',
      `let four = ${data}[at / 4]; return vec4(${values.join(', ')});`,
    );
  }

  /** Declares `name(index, value)` to write an element, or a vector as `input` reads it. */
  output(name: string, view: View<'read_write'>, width: Width = 1): void {
    const { type, bits, pack } = wgslType(view.element);
    const data = `${name}Data`;
    const declare = (stored: string, body: string) => {
      this.buffer(data, view, stored);
      this.declare(
        `fn ${name}(index: u32, value: ${vectorOf(type, width)}) { let at = ${view.first ?? 0} + index; ${body} }`,
      );
    };
    if (bits >= 32) return declare(vectorOf(type, width), `${data}[at / ${width}] = value;`);
    if (width === 4) {
      const [x, y, z, w] = LANES.map((i) => `(${pack(`value[${i}]`)} << ${(i * bits) % 32})`);
      return bits === 8
        ? declare('u32', `${data}[at / 4] = ${x} | ${y} | ${z} | ${w};`)
        : declare('vec2u', `${data}[at / 4] = vec2u(${x} | ${y}, ${z} | ${w});`);
    }
    if (view.element === 'float16' && this.features.f16) {
      this.enable('f16');
      return declare('f16', `${data}[at] = bitcast<vec2h>(${pack('value')}).x;`);
    }
    // Other invocations write the rest of the word, so each changes its own bits atomically.
    declare(
      'atomic<u32>',
      `let shift = (at % ${32 / bits}) * ${bits};
       atomicAnd(&${data}[at / ${32 / bits}], ~(${2 ** bits - 1}u << shift));
       atomicOr(&${data}[at / ${32 / bits}], ${pack('value')} << shift);`,
    );
  }

  /** Declares `fault`. */
  useFaultRecord(): void {
    this.#usesFaultRecord = true;
  }

  /** Makes the shader do nothing if an input came from a bad index. */
  guard(): void {
    this.#usesFaultRecord = this.#isGuarded = true;
  }

  /** `body` runs once for each `id` below `count`. */
  forEachItem(body: string, lanes = WORKGROUP_SIZE): Program {
    const guard =
      'if (fault.first <= words[0].w && atomicLoad(&fault.last) >= words[0].z) { return; }';
    return this.#finish(
      `let id = group * ${lanes} + lane;
       if (id >= count) { return; }
       ${this.#isGuarded ? guard : ''}
       ${body}`,
      lanes,
      lanes,
    );
  }

  /** `body` runs in every `lane` of each `group` below `count`. */
  forEachWorkgroup(body: string, lanes = WORKGROUP_SIZE): Program {
    return this.#finish(`if (group >= count) { return; }\n${body}`, lanes, 1);
  }

  #finish(body: string, lanes: number, itemsPerWorkgroup: number): Program {
    const subgroup =
      '@builtin(subgroup_invocation_id) subgroupLane: u32, @builtin(subgroup_size) subgroupSize: u32,';
    const fault = `${FAULT_RECORD}
      @group(0) @binding(${FAULT_RECORD_BINDING}) var<storage, read_write> fault: Fault;`;
    // The header holds the count, the command's serial number, and the range of serial numbers of
    // the unverified checks that its inputs depend on.
    const code = `
      ${[...this.#extensions].map((name) => `enable ${name};`).join(' ')}
      @group(0) @binding(0) var<uniform> words: array<vec4u, ${PARAMETER_WORDS / 4}>;
      ${this.#usesFaultRecord ? fault : ''}
      fn hiddenZero() -> u32 { return ${HIDDEN_ZERO}; }
      ${[...this.#declarations].join('\n')}
      @compute @workgroup_size(${lanes})
      fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(num_workgroups) grid: vec3u,
              ${this.#extensions.has('subgroups') ? subgroup : ''}
              @builtin(local_invocation_index) lane: u32) {
        let count = words[0].x;
        let group = workgroup.y * grid.x + workgroup.x;
        ${body}
      }`;
    return {
      code: `${code}\n${functionsFor(code)}`,
      itemsPerWorkgroup,
      usesFaultRecord: this.#usesFaultRecord,
      isGuarded: this.#isGuarded,
    };
  }
}
