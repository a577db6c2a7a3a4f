// Adds up what a warm run on the GPU would do, by following its values through its plan.

import type { DType } from '../../base/dtype.js';
import { countElements } from '../../base/shape.js';
import { guessDims, multiplyAdds, type Dims } from './arithmetic.js';
import { FEW_ELEMENTS, type Operand, type PlanStep, type Survey } from './survey.js';

// Only a run can tell how often a loop goes round.
const ASSUMED_ITERATIONS = 32;

/** Of the steps that would be on the GPU. The others cost the same either way. */
export interface Workload {
  multiplyAdds: number;
  /** Read and written. */
  elements: number;
  dispatches: number;
  /** In both directions, the results included. */
  bytesCrossing: number;
  waits: number;
  largestTensorBytes: number;
}

/** A tensor of the run. */
export interface Value {
  readonly dims: Dims;
  /** `both` once it has been copied, either way. */
  place: 'cpu' | 'gpu' | 'both';
  /** Whether it was made on the GPU, so that steps which follow their inputs run there. */
  readonly isResident: boolean;
  /** Whether it is the same in every run, as a weight is, and so crosses only in the first. */
  readonly isSteady: boolean;
}

export const newValue = (dims: Dims, isResident: boolean, isSteady = false): Value => ({
  dims,
  place: isResident ? 'gpu' : 'cpu',
  isResident,
  isSteady,
});

/** The names of numeric dtypes end in their bits. Any other is taken for a byte. */
export const bytesOf = (dtype: DType, dims: Dims) =>
  (countElements(dims) * Number(/[a-z](\d+)$/.exec(dtype)?.[1] ?? 8)) / 8;

/** One pass through a plan. */
class Walk {
  readonly #values = new Map<number, Value>();
  // The draft's steps that no step of the plan has stood for yet, by the slots of their outputs.
  readonly #unclaimed = new Map<number, number>();

  constructor(
    private readonly survey: Survey,
    private readonly total: Workload,
    /** How often it is made in one run. */
    private readonly times: number,
  ) {
    survey.draft.forEach(({ outputs }, position) => {
      for (const { slot } of outputs) this.#unclaimed.set(slot, position);
    });
  }

  /** Returns the results. A conditional gives one input more than its functions take. */
  run(inputs: readonly Value[]): Value[] {
    const { parameters, steps, numSetupSteps, results } = this.survey;
    parameters.forEach((parameter, i) => {
      const given = inputs.at(i - parameters.length);
      if (given) this.#values.set(parameter.slot, given);
    });
    const repeats = steps.map(() => this.times);
    steps.forEach(({ kind, loopStart }, end) => {
      for (let i = loopStart; kind === 'loopEnd' && i < end; i++) repeats[i] *= ASSUMED_ITERATIONS;
    });
    steps.forEach((step, i) => {
      if (i < numSetupSteps || step.kind === 'prepare') this.#claim(step);
      else this.#step(step, repeats[i]);
    });
    return results.map((result) => this.#valueOf(result));
  }

  /** One wait brings them all. */
  readBack(operands: readonly Operand[], times: number): void {
    let isWaiting = false;
    for (const operand of operands) {
      const value = this.#valueOf(operand);
      if (value.place !== 'gpu') continue;
      value.place = 'both';
      isWaiting = true;
      this.total.bytesCrossing += times * bytesOf(operand.dtype, value.dims);
    }
    if (isWaiting) this.total.waits += times;
  }

  /** A constant, or a weight that the plan has prepared, is in no slot of the draft. */
  #valueOf({ slot, shape }: Operand): Value {
    return this.#values.get(slot) ?? newValue(guessDims(shape), false, true);
  }

  /** Gives values to the outputs of the draft's steps that `step` stands for. Returns their work. */
  #claim(step: PlanStep): { products: number; weights: number } {
    const positions = new Set<number>();
    const reach = ({ slot }: Operand) => {
      const position = this.#unclaimed.get(slot);
      if (position !== undefined) positions.add(position);
      this.#unclaimed.delete(slot);
    };
    step.outputs.forEach(reach);
    // What merges in a loop comes from later steps too.
    if (step.kind === 'merge') positions.clear();
    for (const position of positions) this.survey.draft[position].inputs.forEach(reach);
    const work = { products: 0, weights: 0 };
    for (const position of [...positions].sort((a, b) => a - b)) {
      const drafted = this.survey.draft[position];
      const inputs = drafted.inputs.map((input) => this.#valueOf(input));
      const source = largestOf(inputs);
      const isSteady = inputs.every((input) => input.isSteady);
      const outputs = drafted.outputs.map(({ slot, shape }) => {
        const dims = guessDims(shape, source?.dims);
        this.#unclaimed.delete(slot);
        this.#values.set(slot, newValue(dims, false, isSteady));
        return dims;
      });
      const products = multiplyAdds(
        drafted,
        inputs.map(({ dims }) => dims),
        outputs[0] ?? [],
      );
      work.products += products;
      if (products > 0) work.weights += sumOfSizes(inputs.filter((input) => input.isSteady));
    }
    return work;
  }

  #step(step: PlanStep, times: number): void {
    if (step.kind === 'toHost') return this.readBack(step.inputs, times);
    if (step.kind === 'toGpu' || step.kind === 'loopEnd') return;
    const { products, weights } = this.#claim(step);
    const inputs = step.inputs.map((input) => this.#valueOf(input));
    const returned = step.kind === 'control' ? this.#call(step, inputs, times) : undefined;
    const isOnGpu = runsOnGpu(step, inputs);
    const outputs = step.outputs.map((output, i) => {
      const drafted = this.#values.get(output.slot)?.dims;
      let value = newValue(drafted ?? guessDims(output.shape, largestOf(inputs)?.dims), isOnGpu);
      const source = returned ? returned.at(i) : passedOn(step, inputs, i);
      if (step.site === 'anywhere' && source) {
        const dims = step.kind === 'kernel' ? value.dims : guessDims(output.shape, source.dims);
        value = String(dims) === String(source.dims) ? source : { ...source, dims };
      }
      this.#values.set(output.slot, value);
      return value;
    });
    if (!isOnGpu) return;
    const { total } = this;
    const varying = inputs.filter(({ isSteady }) => !isSteady);
    total.dispatches += times;
    total.multiplyAdds += times * products;
    total.elements += times * (weights + sumOfSizes([...varying, ...outputs]));
    const values = [...inputs, ...outputs];
    [...step.inputs, ...step.outputs].forEach((operand, i) => {
      const value = values[i];
      const bytes = bytesOf(operand.dtype, value.dims);
      total.largestTensorBytes = Math.max(total.largestTensorBytes, bytes);
      if (value.place !== 'cpu' || value.isSteady) return;
      value.place = 'both';
      total.bytesCrossing += times * bytes;
    });
  }

  /** Returns what the functions give. Each branch is taken as often as any other. */
  #call({ callees }: PlanStep, inputs: readonly Value[], times: number): readonly Value[] {
    const walk = (survey: Survey | undefined, given: readonly Value[], count: number) =>
      survey ? new Walk(survey, this.total, count).run(given) : given;
    const [body, condition] = ['body', 'cond'].map(
      (role) => callees.find((callee) => callee.role === role)?.survey,
    );
    if (body) {
      // The first iteration moves the loop's values to where the others find them.
      const carried = walk(body, inputs, times);
      walk(condition, carried, times * ASSUMED_ITERATIONS);
      return walk(body, carried, times * (ASSUMED_ITERATIONS - 1));
    }
    const branches = callees.map(({ survey }) => walk(survey, inputs, times / callees.length));
    return (
      branches.find((values) => values.some(({ isResident }) => isResident)) ?? branches[0] ?? []
    );
  }
}

const sumOfSizes = (values: readonly Value[]) =>
  values.reduce((sum, { dims }) => sum + countElements(dims), 0);

/** Of those that vary, if any do. */
function largestOf(values: readonly Value[]): Value | undefined {
  const varying = values.filter(({ isSteady }) => !isSteady);
  return (varying.length > 0 ? varying : [...values])
    .sort((a, b) => countElements(b.dims) - countElements(a.dims))
    .at(0);
}

function runsOnGpu({ kind, site }: PlanStep, inputs: readonly Value[]): boolean {
  if (kind !== 'kernel' || site === 'cpu' || site === 'anywhere') return false;
  if (site === 'gpu' || inputs.some(({ isResident }) => isResident)) return true;
  if (site === 'gpuIfLarge') return inputs.some(({ dims }) => countElements(dims) > FEW_ELEMENTS);
  return site === 'gpuIfWorthIt' && inputs.some(({ dims }) => dims.length > 0);
}

/** The input that a step which computes nothing gives as that output, or stores in it. */
function passedOn({ kind, outputs }: PlanStep, inputs: readonly Value[], index: number) {
  if (kind === 'switch') return inputs.at(0);
  if (kind !== 'merge' && outputs.length > 1) return inputs.at(index);
  const resident = inputs.find(({ isResident }) => isResident);
  return resident ?? (kind === 'merge' ? largestOf(inputs) : inputs.at(0));
}

export function workloadOf(survey: Survey, feeds: readonly Value[]): Workload {
  const total = {
    multiplyAdds: 0,
    elements: 0,
    dispatches: 0,
    bytesCrossing: 0,
    waits: 0,
    largestTensorBytes: 0,
  };
  const walk = new Walk(survey, total, 1);
  walk.run(feeds);
  walk.readBack(survey.results, 1);
  return total;
}
