// What all shaders share: their bindings, their parameters, and how work is numbered.

import { wgslType } from './elements.js';

export const WORKGROUP_SIZE = 256;

/** The words of a command's parameters. The backend fills the first few, and the core the rest. */
export const PARAMETER_WORDS = 128;
export const HEADER_WORDS = 4;

export interface Shader {
  code: string;
  /** For each buffer that the core binds, whether it is written. */
  writes: boolean[];
  /** Whether the count is of workgroups rather than of invocations. */
  countsWorkgroups: boolean;
  /** Whether it reads and writes the fault record, which is then bound last. */
  usesFaultRecord: boolean;
  /** Whether it does nothing when an input came from a bad index. */
  isGuarded: boolean;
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

/** Declares things in the order in which the core's command gives them. */
export class ShaderBuilder {
  readonly #declarations: string[] = [];
  readonly #writes: boolean[] = [];
  #numWords = HEADER_WORDS;
  #usesFaultRecord = false;
  #isGuarded = false;

  /** An expression for the next parameter. */
  parameter(): string {
    const word = this.#numWords++;
    return `words[${word >> 2}][${word & 3}]`;
  }

  declare(code: string): void {
    this.#declarations.push(code);
  }

  /** Binds the next buffer as an array of `type`. */
  buffer(name: string, type: string, access: 'read' | 'read_write'): void {
    const binding = this.#writes.push(access === 'read_write');
    this.declare(`@group(0) @binding(${binding}) var<storage, ${access}> ${name}: array<${type}>;`);
  }

  /** Binds the next buffer, and declares `name(at)` to read element `at` of it. */
  input(name: string, element: string): void {
    const { type, bits, unpack } = wgslType(element);
    const data = `${name}Data`;
    const perWord = 32 / bits;
    this.buffer(data, bits < 32 ? 'u32' : type, 'read');
    const value =
      bits < 32 ? unpack(`${data}[at / ${perWord}]`, `(at % ${perWord}) * ${bits}`) : `${data}[at]`;
    this.declare(`fn ${name}(at: u32) -> ${type} { return ${value}; }`);
  }

  /** Binds the next buffer, and declares `name(at, value)` to write element `at` of it. */
  output(name: string, element: string): void {
    const { type, bits } = wgslType(element);
    const data = `${name}Data`;
    this.buffer(data, bits < 32 ? 'atomic<u32>' : type, 'read_write');
    // Other invocations write the rest of the word, so each changes its own bits atomically.
    const body =
      bits >= 32
        ? `${data}[at] = value;`
        : `let shift = (at % ${32 / bits}) * ${bits};
           let mask = ${2 ** bits - 1}u << shift;
           atomicAnd(&${data}[at / ${32 / bits}], ~mask);
           atomicOr(&${data}[at / ${32 / bits}], (u32(value) << shift) & mask);`;
    this.declare(`fn ${name}(at: u32, value: ${type}) { ${body} }`);
  }

  /**
   * Reads the sizes and strides of `rank` axes. Returns statements that move each of the variables
   * `offsets` to the element numbered `index`.
   */
  walk(rank: number, index: string, offsets: string[]): string {
    const axes = Array.from({ length: rank }, () => ({
      size: this.parameter(),
      strides: offsets.map(() => this.parameter()),
    }));
    const steps = axes.map(({ size, strides }, axis) => {
      const moves = offsets.map((offset, i) => `${offset} += at * ${strides[i]};`).join(' ');
      return axis === 0
        ? `{ let at = rest; ${moves} }`
        : `{ let next = rest / ${size}; let at = rest - next * ${size}; rest = next; ${moves} }`;
    });
    return `var rest = ${index};\n${steps.reverse().join('\n')}`;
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
  forEachItem(body: string): Shader {
    const guard =
      'if (fault.first <= words[0].w && atomicLoad(&fault.last) >= words[0].z) { return; }';
    return this.#finish(
      `let id = group * ${WORKGROUP_SIZE} + lane;
       if (id >= count) { return; }
       ${this.#isGuarded ? guard : ''}
       ${body}`,
      false,
    );
  }

  /** `body` runs in every `lane` of each `group` below `count`. */
  forEachWorkgroup(body: string): Shader {
    return this.#finish(`if (group >= count) { return; }\n${body}`, true);
  }

  #finish(body: string, countsWorkgroups: boolean): Shader {
    const fault = `${FAULT_RECORD}
      @group(0) @binding(${this.#writes.length + 1}) var<storage, read_write> fault: Fault;`;
    // The header holds the count, the command's serial number, and the range of serial numbers of
    // the unverified checks that its inputs depend on.
    const code = `
      @group(0) @binding(0) var<uniform> words: array<vec4u, ${PARAMETER_WORDS / 4}>;
      ${this.#usesFaultRecord ? fault : ''}
      ${this.#declarations.join('\n')}
      @compute @workgroup_size(${WORKGROUP_SIZE})
      fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(num_workgroups) grid: vec3u,
              @builtin(local_invocation_index) lane: u32) {
        let count = words[0].x;
        let group = workgroup.y * grid.x + workgroup.x;
        ${body}
      }`;
    return {
      code,
      writes: this.#writes,
      countsWorkgroups,
      usesFaultRecord: this.#usesFaultRecord,
      isGuarded: this.#isGuarded,
    };
  }
}
