// Compiled shaders and their bind groups, each made once.

import type { PooledBuffer } from './buffer-pool.js';
import { COMPUTE_STAGE } from './flags.js';
import { FAULT_RECORD_BINDING, PARAMETER_WORDS, type Shader } from './shaders/shader.js';

const MAX_BIND_GROUPS = 4096;

interface Compiled {
  pipeline: GPUComputePipeline;
  layout: GPUBindGroupLayout;
  id: number;
}

/** The parameters come first, then the command's buffers, and then any fault record. */
function bindingOf(shader: Shader, index: number): number {
  return index > shader.writes.length ? FAULT_RECORD_BINDING : index;
}

export class Pipelines {
  readonly #compiled = new Map<Shader, Compiled>();
  readonly #bindGroups = new Map<string, GPUBindGroup>();

  constructor(
    private readonly device: GPUDevice,
    private readonly parameters: GPUBuffer,
    private readonly faultRecord: GPUBuffer,
  ) {}

  /** Sets up `pass` to run the shader on the buffers, with the parameters at `offset`. */
  bind(pass: GPUComputePassEncoder, shader: Shader, buffers: PooledBuffer[], offset: number): void {
    const compiled = this.#compiled.get(shader) ?? this.#compile(shader);
    let key = `${compiled.id}`;
    for (const { id } of buffers) key += ` ${id}`;
    let group = this.#bindGroups.get(key);
    if (!group) {
      if (this.#bindGroups.size >= MAX_BIND_GROUPS) this.#bindGroups.clear();
      this.#bindGroups.set(key, (group = this.#createBindGroup(shader, compiled.layout, buffers)));
    }
    pass.setPipeline(compiled.pipeline);
    pass.setBindGroup(0, group, [offset]);
  }

  /** After a failure, any of them may be invalid. */
  clear(): void {
    this.#compiled.clear();
    this.#bindGroups.clear();
  }

  #compile(shader: Shader): Compiled {
    const { device } = this;
    const storage = shader.usesFaultRecord ? [...shader.writes, true] : shader.writes;
    const buffers: GPUBufferBindingLayout[] = [
      { type: 'uniform', hasDynamicOffset: true },
      ...storage.map((writes) => ({ type: writes ? 'storage' : 'read-only-storage' }) as const),
    ];
    const layout = device.createBindGroupLayout({
      entries: buffers.map((buffer, i) => ({
        binding: bindingOf(shader, i),
        visibility: COMPUTE_STAGE,
        buffer,
      })),
    });
    const pipeline = device.createComputePipeline({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code: shader.code }), entryPoint: 'main' },
    });
    const compiled = { pipeline, layout, id: this.#compiled.size };
    this.#compiled.set(shader, compiled);
    return compiled;
  }

  #createBindGroup(shader: Shader, layout: GPUBindGroupLayout, buffers: PooledBuffer[]) {
    const resources: GPUBufferBinding[] = [
      { buffer: this.parameters, size: 4 * PARAMETER_WORDS },
      ...buffers.map(({ buffer }) => ({ buffer })),
      ...(shader.usesFaultRecord ? [{ buffer: this.faultRecord }] : []),
    ];
    const entries = resources.map((resource, i) => ({ binding: bindingOf(shader, i), resource }));
    return this.device.createBindGroup({ layout, entries });
  }
}
