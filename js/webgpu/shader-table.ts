// The shaders that the core has asked for, by number. The numbers outlast a device, and the code not.

import { generateShader } from './shaders/index.js';
import type { Features, Shader } from './shaders/shader.js';

/** Those that a shader uses if the device has them. */
export const OPTIONAL_FEATURES = { subgroups: 'subgroups', f16: 'shader-f16' } as const;

export class ShaderTable {
  readonly #keys: Uint8Array[] = [];
  #shaders: (Shader | undefined)[] = [];
  #features!: Features;

  adaptTo({ features }: GPUDevice): void {
    const { subgroups, f16 } = OPTIONAL_FEATURES;
    this.#features = { subgroups: features.has(subgroups), f16: features.has(f16) };
    this.#shaders = [];
  }

  /** A shader's number, or -1 if there is none. For a query, 0 means yes. */
  find(key: Uint8Array): number {
    const found = generateShader(key, this.#features);
    if (typeof found === 'boolean') return found ? 0 : -1;
    this.#shaders[this.#keys.length] = found;
    return this.#keys.push(key) - 1;
  }

  get(number: number): Shader {
    return (this.#shaders[number] ??= generateShader(this.#keys[number], this.#features) as Shader);
  }
}
