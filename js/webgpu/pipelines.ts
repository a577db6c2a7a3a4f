// Compiled shaders and their bind groups, each made once.

import type { PooledBuffer } from './buffer-pool.js';
import { capturingErrors, type Fallible, type Watcher } from './error-scopes.js';
import { COMPUTE_STAGE } from './flags.js';
import { FAULT_RECORD_BINDING, PARAMETER_WORDS, type Shader } from './shaders/shader.js';

const MAX_BIND_GROUPS = 4096;

export interface Pipeline extends Fallible {
  readonly shader: Shader;
  readonly id: number;
  readonly layout: GPUBindGroupLayout;
  readonly descriptor: GPUComputePipelineDescriptor;
  compiled?: GPUComputePipeline;
}

/** The parameters come first, then the command's buffers, and then any fault record. */
function bindingOf(shader: Shader, index: number): number {
  return index > shader.writes.length ? FAULT_RECORD_BINDING : index;
}

function describe(device: GPUDevice, shader: Shader) {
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
  const descriptor = {
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module: device.createShaderModule({ code: shader.code }), entryPoint: 'main' },
  };
  return { layout, descriptor };
}

let nextId = 0;

export class Pipelines {
  // By code, since commands that differ may come to the same shader.
  readonly #byCode = new Map<string, Pipeline>();
  readonly #byShader = new Map<Shader, Pipeline>();
  readonly #bindGroups = new Map<string, GPUBindGroup>();

  constructor(
    private readonly device: GPUDevice,
    private readonly parameters: GPUBuffer,
    private readonly faultRecord: GPUBuffer,
    private readonly watch: Watcher,
  ) {}

  /** A new one starts to compile in the background, beside any others. */
  of(shader: Shader): Pipeline {
    let pipeline = this.#byShader.get(shader);
    if (pipeline) return pipeline;
    const key = `${shader.writes.join()} ${shader.code}`;
    pipeline = this.#byCode.get(key) ?? this.#start(shader);
    this.#byCode.set(key, pipeline);
    this.#byShader.set(shader, pipeline);
    return pipeline;
  }

  /** Compiles it here and now, if that is not over yet. */
  require(pipeline: Pipeline): GPUComputePipeline {
    return (pipeline.compiled ??= this.device.createComputePipeline(pipeline.descriptor));
  }

  bindGroup(pipeline: Pipeline, buffers: readonly PooledBuffer[]): GPUBindGroup {
    let key = `${pipeline.id}`;
    for (const { id } of buffers) key += ` ${id}`;
    let group = this.#bindGroups.get(key);
    if (!group) {
      if (this.#bindGroups.size >= MAX_BIND_GROUPS) this.#bindGroups.clear();
      this.#bindGroups.set(key, (group = this.#createBindGroup(pipeline, buffers)));
    }
    return group;
  }

  /** After a failure, any of them may be invalid. */
  clear(): void {
    this.#byCode.clear();
    this.#byShader.clear();
    this.#bindGroups.clear();
  }

  #start(shader: Shader): Pipeline {
    const { device } = this;
    const [parts, invalid] = capturingErrors(device, () => describe(device, shader));
    const pipeline: Pipeline = { shader, id: nextId++, ...parts };
    const refused = device.createComputePipelineAsync(parts.descriptor).then(
      (compiled) => void (pipeline.compiled ??= compiled),
      (error: Error) => error,
    );
    this.watch(
      pipeline,
      Promise.all([invalid, refused]).then(([first, second]) => first ?? second),
    );
    return pipeline;
  }

  #createBindGroup({ shader, layout }: Pipeline, buffers: readonly PooledBuffer[]) {
    const resources: GPUBufferBinding[] = [
      { buffer: this.parameters, size: 4 * PARAMETER_WORDS },
      ...buffers.map(({ buffer }) => ({ buffer })),
      ...(shader.usesFaultRecord ? [{ buffer: this.faultRecord }] : []),
    ];
    const entries = resources.map((resource, i) => ({ binding: bindingOf(shader, i), resource }));
    return this.device.createBindGroup({ layout, entries });
  }
}
