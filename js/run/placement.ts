// Says where a run went.

import type { Device } from '../wasm/gpu-link.js';
import type { NativePreparedRun } from '../wasm/native.js';
import { Reply } from '../wasm/wire.js';

/** Where the nodes of a run were placed, and how much data crossed between the CPU and the GPU. */
export interface Placement {
  /** `'webgpu'` if any node ran there. */
  device: Device;
  /** With `device: 'auto'`, why the run went where it did, for people to read. */
  reason?: string;
  /**
   * In the order in which they ran. Nodes that planning folded away are not listed, and none is for
   * a run that was planned for the CPU.
   */
  nodes: { name: string; op: string; device: Device }[];
  bytesToGpu: number;
  bytesFromGpu: number;
}

/** It is good until its session is disposed. */
export interface RunRecord {
  readonly prepared: NativePreparedRun;
  readonly reason?: string;
  /** Read back after the run's last step. */
  readonly resultBytes?: number;
}

export function placementOf(run: RunRecord | undefined): Placement {
  if (!run) return { device: 'cpu', nodes: [], bytesToGpu: 0, bytesFromGpu: 0 };
  const { prepared, reason, resultBytes = 0 } = run;
  const reply = new Reply(prepared.lastPlacement());
  const bytesToGpu = reply.number();
  const bytesFromGpu = reply.number() + resultBytes;
  const nodes: Placement['nodes'] = reply.list(() => ({
    name: reply.text(),
    op: reply.text(),
    device: reply.number() ? 'webgpu' : 'cpu',
  }));
  const device = nodes.some((node) => node.device === 'webgpu') ? 'webgpu' : 'cpu';
  return { device, ...(reason && { reason }), nodes, bytesToGpu, bytesFromGpu };
}
