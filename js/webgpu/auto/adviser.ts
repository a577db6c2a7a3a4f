// Decides where the runs of `device: 'auto'` go, while one device is in use.

import { effectsOf } from '../../registry/op-effects.js';
import type { Choice, DeviceAdviser } from '../../run/auto-run.js';
import type { Tensor } from '../../values/tensor.js';
import { Reply, request } from '../../values/wire.js';
import type { NativePreparedRun } from '../../wasm/native.js';
import { microsecondsOnCpu, microsecondsOnGpu } from './costs.js';
import { isHardware } from './hardware.js';
import { readSurvey, type Survey } from './survey.js';
import { bytesOf, newValue, workloadOf } from './workload.js';

const MAX_REMEMBERED = 256;
// An estimate takes longer than a small run. If the CPU is ahead by this factor, it is taken to be
// ahead for shapes of about the same size too.
const CLEAR_LEAD = 16;

interface Verdict extends Choice {
  readonly holdsNearby?: boolean;
}

const cpuBecause = (reason: string, holdsNearby = true): Verdict => ({
  device: 'cpu',
  reason,
  holdsNearby,
});

/**
 * State stays on the CPU, where `run()`, training and saving need it. That also makes it safe to
 * begin a run again if the GPU fails.
 */
function findObstacle({ draft, steps }: Survey): string | undefined {
  for (const op of new Set(draft.map((step) => step.op))) {
    const { writes, state } = effectsOf(op);
    if (op && writes && state !== 'other')
      return `${op} may change a ${state}, which stays on the CPU`;
  }
  for (const { survey } of steps.flatMap(({ callees }) => callees)) {
    const obstacle = survey
      ? findObstacle(survey)
      : 'Its calls are too many or too deep to estimate';
    if (obstacle) return obstacle;
  }
  return undefined;
}

const formatTime = (microseconds: number) =>
  microseconds < 10 ? 'under 0.01 ms' : `about ${Number((microseconds / 1000).toPrecision(2))} ms`;

const keyOf = (feeds: readonly Tensor[], round = (size: number) => size) =>
  feeds.map(({ shape, device }) => `${(shape as number[]).map(round)} ${device}`).join();

export class Adviser implements DeviceAdviser {
  readonly #isHardware: boolean;
  readonly #maxTensorBytes: number;
  readonly #choices = new WeakMap<NativePreparedRun, Map<string, Choice>>();

  constructor(device: GPUDevice, adapter: GPUAdapter | undefined) {
    const { maxStorageBufferBindingSize, maxBufferSize } = device.limits;
    this.#isHardware = isHardware(device, adapter);
    this.#maxTensorBytes = Math.min(maxStorageBufferBindingSize, maxBufferSize);
  }

  choose(run: NativePreparedRun, feeds: readonly Tensor[]): Choice {
    if (!this.#isHardware)
      return cpuBecause('The adapter is software, which is slower than the CPU');
    const choices = this.#choices.get(run);
    const exact = keyOf(feeds);
    const nearby = `~${keyOf(feeds, (size) => Math.round(2 * Math.log2(size)))}`;
    const known = choices?.get(exact) ?? choices?.get(nearby);
    if (known) return known;
    request().tensors(feeds);
    const verdict = this.#judge(readSurvey(new Reply(run.survey())), feeds);
    this.#remember(run, verdict.holdsNearby ? nearby : exact, verdict);
    return verdict;
  }

  overrule(run: NativePreparedRun, feeds: readonly Tensor[], choice: Choice): void {
    this.#remember(run, keyOf(feeds), choice);
  }

  #remember(run: NativePreparedRun, key: string, choice: Choice): void {
    const choices = this.#choices.get(run) ?? new Map<string, Choice>();
    this.#choices.set(run, choices.set(key, choice));
    if (choices.size > MAX_REMEMBERED) choices.delete(choices.keys().next().value!);
  }

  #judge(survey: Survey, feeds: readonly Tensor[]): Verdict {
    const obstacle = findObstacle(survey);
    if (obstacle) return cpuBecause(obstacle);
    if (survey.results.some(({ dtype }) => dtype === 'variant')) {
      return cpuBecause('A result is a list, which could not be read back from the GPU');
    }
    const values = feeds.map(({ shape, device }) => newValue(shape as number[], device !== 'cpu'));
    const work = workloadOf(survey, values);
    if (work.dispatches === 0) return cpuBecause('None of its steps would run on the GPU');
    if (work.largestTensorBytes > this.#maxTensorBytes) {
      const limit = `the GPU's limit of ${this.#maxTensorBytes}`;
      return cpuBecause(`A tensor of ${work.largestTensorBytes} bytes is above ${limit}`, false);
    }
    const fedFromGpu = feeds.filter(({ device }) => device !== 'cpu');
    const onCpu = microsecondsOnCpu(
      work,
      fedFromGpu.map(({ dtype, shape }) => bytesOf(dtype, shape as number[])),
    );
    const onGpu = microsecondsOnGpu(work);
    const times = `${formatTime(onGpu)} for what takes the CPU ${formatTime(onCpu)}`;
    if (onGpu < onCpu) return { device: 'webgpu', reason: `The GPU should be faster: ${times}` };
    return cpuBecause(`The GPU would be slower: ${times}`, onGpu > CLEAR_LEAD * onCpu);
  }
}
