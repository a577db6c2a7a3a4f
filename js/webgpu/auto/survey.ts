// Reads what src/runtime/gpu/survey.cc says of a run.

import type { DType } from '../../base/dtype.js';
import type { Shape } from '../../base/shape.js';
import type { Reply } from '../../wasm/wire.js';

// As StepKind, Site and kFewElements are in src/runtime.
const KINDS = [
  'kernel',
  'control',
  'prepare',
  'toHost',
  'toGpu',
  'switch',
  'merge',
  'loopEnd',
] as const;
const SITES = ['cpu', 'gpu', 'anywhere', 'withInputs', 'gpuIfWorthIt', 'gpuIfLarge'] as const;
/** What `gpuIfLarge` leaves to the CPU. */
export const FEW_ELEMENTS = 2 ** 14;

/** A variable's handle has the dtype and shape of its value. */
export interface Operand {
  /** Negative for a constant. */
  readonly slot: number;
  readonly dtype: DType;
  readonly shape: Shape;
}

/** One node's work. */
export interface DraftStep {
  readonly op: string;
  /** Of an einsum. */
  readonly equation: string;
  readonly inputs: readonly Operand[];
  readonly outputs: readonly Operand[];
}

/** It stands for all the steps of the draft that lead to its outputs, and to no earlier step's. */
export interface PlanStep extends DraftStep {
  readonly kind: (typeof KINDS)[number];
  readonly site: (typeof SITES)[number];
  /** Where a `loopEnd` jumps back to. */
  readonly loopStart: number;
  readonly callees: readonly Callee[];
}

export interface Callee {
  /** The attribute that names it. */
  readonly role: string;
  /** Absent if calls go too deep. */
  readonly survey: Survey | undefined;
}

/** A run or a function, as it is written and as it is planned for the GPU. */
export interface Survey {
  readonly parameters: readonly Operand[];
  readonly results: readonly Operand[];
  /** How many of `steps` a warm run skips. */
  readonly numSetupSteps: number;
  readonly draft: readonly DraftStep[];
  readonly steps: readonly PlanStep[];
}

const readText = (reply: Reply) => reply.list(() => String.fromCharCode(reply.number())).join('');

const readOperands = (reply: Reply) =>
  reply.list((): Operand => ({ slot: reply.number(), dtype: reply.dtype(), shape: reply.shape() }));

const readStep = (reply: Reply): DraftStep => ({
  op: readText(reply),
  equation: readText(reply),
  inputs: readOperands(reply),
  outputs: readOperands(reply),
});

function readPlanStep(reply: Reply): PlanStep {
  const step = readStep(reply);
  const kind = KINDS[reply.number()];
  const site = SITES[reply.number()];
  const loopStart = reply.number();
  const callees: Callee[] = [];
  for (let role; kind === 'control' && (role = readText(reply));) {
    callees.push({ role, survey: reply.number() ? readSurvey(reply) : undefined });
  }
  return { ...step, kind, site, loopStart, callees };
}

export function readSurvey(reply: Reply): Survey {
  return {
    parameters: readOperands(reply),
    results: readOperands(reply),
    numSetupSteps: reply.number(),
    draft: reply.list(() => readStep(reply)),
    steps: reply.list(() => readPlanStep(reply)),
  };
}
