// Turns a batch of commands into WebGPU's calls, and submits it.

import type { PooledBuffer } from './buffer-pool.js';
import { capturingErrors, type Failure, type Watcher } from './error-scopes.js';
import { Usage } from './flags.js';
import { Pipelines, type Pipeline } from './pipelines.js';
import { FAULT_RECORD_BYTES, PARAMETER_WORDS } from './shaders/shader.js';

/** The most commands in a batch. */
export const MAX_BATCH_LENGTH = 4096;

/** A replay queues the same one again. */
export interface Dispatch {
  readonly pipeline: Pipeline;
  readonly buffers: readonly PooledBuffer[];
  /** The header, and then the command's parameters. */
  readonly words: Uint32Array;
  readonly workgroups: number;
  group?: GPUBindGroup;
}

/** To the start of a buffer that can be mapped. With no source, it moves out the fault record. */
export interface Copy {
  readonly source: PooledBuffer | undefined;
  readonly start: number;
  readonly length: number;
  readonly staging: PooledBuffer;
}

/** Absent where one was left out. */
export type Command = Dispatch | Copy | undefined;

export const isDispatch = (command: Command): command is Dispatch =>
  command !== undefined && 'pipeline' in command;

export class Encoder {
  readonly pipelines: Pipelines;
  readonly #parameters: GPUBuffer;
  readonly #faultRecord: GPUBuffer;
  readonly #words = new Uint32Array(MAX_BATCH_LENGTH * PARAMETER_WORDS);
  readonly #alignmentInWords: number;
  readonly #maxWorkgroups: number;

  constructor(
    private readonly device: GPUDevice,
    watch: Watcher,
  ) {
    this.#alignmentInWords = device.limits.minUniformBufferOffsetAlignment / 4;
    this.#maxWorkgroups = device.limits.maxComputeWorkgroupsPerDimension;
    // If one of these fails, so does every batch that needs it.
    const create = (size: number, usage: number) =>
      capturingErrors(device, () =>
        device.createBuffer({ size, usage: usage | Usage.COPY_DST }),
      )[0];
    this.#parameters = create(this.#words.byteLength, Usage.UNIFORM);
    this.#faultRecord = create(FAULT_RECORD_BYTES, Usage.STORAGE | Usage.COPY_SRC);
    this.pipelines = new Pipelines(device, this.#parameters, this.#faultRecord, watch);
  }

  /** Returns the batch's error, if it turns out to have one. None of it has then run. */
  submit(commands: readonly Command[]): Promise<Failure | undefined> {
    return capturingErrors(this.device, () => this.#encode(commands))[1];
  }

  destroy(): void {
    this.#parameters.destroy();
    this.#faultRecord.destroy();
  }

  #encode(commands: readonly Command[]): void {
    const { device, pipelines } = this;
    const encoder = device.createCommandEncoder();
    let pass: GPUComputePassEncoder | undefined;
    let latest: Pipeline | undefined;
    let used = 0;
    for (const command of commands) {
      if (!isDispatch(command)) {
        if (!command) continue;
        pass?.end();
        pass = latest = undefined;
        this.#copy(encoder, command);
        continue;
      }
      const { pipeline, buffers, words, workgroups } = command;
      pass ??= encoder.beginComputePass();
      if (pipeline !== latest) pass.setPipeline(pipelines.require((latest = pipeline)));
      pass.setBindGroup(0, (command.group ??= pipelines.bindGroup(pipeline, buffers)), [4 * used]);
      const rows = Math.ceil(workgroups / this.#maxWorkgroups);
      pass.dispatchWorkgroups(Math.ceil(workgroups / rows), rows);
      this.#words.set(words, used);
      used += Math.ceil(words.length / this.#alignmentInWords) * this.#alignmentInWords;
    }
    pass?.end();
    if (used > 0) device.queue.writeBuffer(this.#parameters, 0, this.#words, 0, used);
    device.queue.submit([encoder.finish()]);
  }

  #copy(encoder: GPUCommandEncoder, { source, start, length, staging }: Copy): void {
    if (!source?.failure && !staging.failure) {
      const from = source?.buffer ?? this.#faultRecord;
      encoder.copyBufferToBuffer(from, start, staging.buffer, 0, length);
    }
    if (!source) encoder.clearBuffer(this.#faultRecord);
  }
}
