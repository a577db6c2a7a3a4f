// The core's tapes, and which of them are recording.

import { checked, core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import type { Graph } from '../values/graph.js';
import type { Tensor } from '../values/tensor.js';
import { observeDensifying } from './densify.js';
import { readGradients, writeGradients } from './gradient-wire.js';
import type { Gradient } from '../values/indexed-slices.js';

const recording = new Set<NativeTape>();

/** Whether any tape is recording. */
export function isAnyTapeRecording(): boolean {
  return recording.size > 0;
}

/** Calls `fn` with no tape recording. */
export function withoutRecording<T>(fn: () => T): T {
  const paused = [...recording];
  for (const tape of paused) tape.setRecording(false);
  try {
    return fn();
  } finally {
    for (const tape of paused) tape.setRecording(true);
  }
}

/** Records eager ops, or the nodes added to one graph. Its owner must delete it. */
export class NativeTape {
  readonly graph: Graph | undefined;
  readonly #isPersistent: boolean;
  #address: number;
  #isSpent = false;

  constructor(isPersistent: boolean, graph: Graph | undefined) {
    observeDensifying();
    this.graph = graph;
    this.#isPersistent = isPersistent;
    this.#address = checked(core()._tl_new_tape(isPersistent, graph?.address ?? 0));
  }

  get isRecording(): boolean {
    return recording.has(this);
  }

  /** Whether it has given its only gradients. */
  get isSpent(): boolean {
    return this.#isSpent;
  }

  setRecording(isRecording: boolean): void {
    if (this.#isSpent || this.#address === 0) return;
    checked(core()._tl_set_recording(this.#address, isRecording));
    if (isRecording) recording.add(this);
    else recording.delete(this);
  }

  watch(tensors: readonly Tensor[]): void {
    request().tensors(tensors);
    checked(core()._tl_watch(this.#address));
  }

  differentiate(targets: Tensor[], upstream: Gradient[], sources: Tensor[]): Gradient[] {
    writeGradients(request().tensors(targets), upstream).tensors(sources);
    if (!this.#isPersistent) {
      this.#isSpent = true;
      recording.delete(this);
    }
    return readGradients(new Reply(core()._tl_tape_gradients(this.#address)));
  }

  delete(): void {
    if (this.#address === 0) return;
    recording.delete(this);
    core()._tl_delete_tape(this.#address);
    this.#address = 0;
  }
}
