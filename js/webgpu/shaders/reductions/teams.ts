// A team is the lanes of a workgroup that share one result. This joins what they each have.

import { WORKGROUP_SIZE } from '../../../generated/gpu-commands.js';
import type { ShaderBuilder } from '../shader.js';

export interface Teams {
  /** A power of two. */
  size: number;
  /** Whether neighbouring lanes are in different teams. Otherwise a team's lanes are together. */
  areInterleaved: boolean;
}

// So many partial results are few enough for each lane to read them all.
const FEW = 16;

/** Statements that declare `team`, which counts through all workgroups, and a lane's `member` of it. */
export function joinTeam({ size, areInterleaved }: Teams): string {
  const teams = WORKGROUP_SIZE / size;
  return areInterleaved
    ? `let team = group * ${teams} + lane % ${teams}; let member = lane / ${teams};`
    : `let team = group * ${teams} + lane / ${size}; let member = lane % ${size};`;
}

/** Statements that set `total` from the elements of `array` at `first` and on, `step` apart. */
const gather = (combine: string, array: string, first: string, step: string, count: string) => `
  total = ${array}[${first}];
  for (var i = 1u; i < (${count}); i++) { total = ${combine}(total, ${array}[${first} + i * ${step}]); }`;

/**
 * Returns an expression that gives every lane its team's total of `value`, by the function `combine`.
 * All lanes must reach it, and only once.
 */
export function teamTotal(
  s: ShaderBuilder,
  name: string,
  { size, areInterleaved }: Teams,
  { type, combine, value }: { type: string; combine: string; value: string },
): string {
  if (size === 1) return value;
  const step = areInterleaved ? WORKGROUP_SIZE / size : 1;
  const [own, joined] = [`${name}Own`, `${name}Joined`];
  const usesSubgroups = s.features.subgroups && !areInterleaved && size > 4;
  let body;
  if (usesSubgroups) {
    s.enable('subgroups');
    s.declare('var<workgroup> areSubgroupsScattered: atomic<u32>;');
    // Subgroups are runs of lanes on every known device, but WGSL does not say so.
    body = `
      let run = min(subgroupSize, ${size});
      for (var mask = 1u; mask < run; mask *= 2) { total = ${combine}(total, subgroupShuffleXor(total, mask)); }
      ${joined}[lane] = total;
      let leader = subgroupShuffle(lane, 0u);
      if ((subgroupLane != (lane & (subgroupSize - 1))) | (leader != lane - subgroupLane)) {
        atomicStore(&areSubgroupsScattered, 1);
      }
      workgroupBarrier();
      if (atomicLoad(&areSubgroupsScattered) == 0) {
        ${gather(combine, joined, 'first', 'run', `${size}u >> firstTrailingBit(run)`)}
      } else {
        ${gather(combine, own, 'first', '1', `${size}`)}
      }`;
  } else if (size <= FEW) {
    body = `workgroupBarrier(); ${gather(combine, own, 'first', `${step}`, `${size}`)}`;
  } else {
    const leaders = Math.min(FEW, size / 4);
    body = `
      workgroupBarrier();
      if (member < ${leaders}) {
        ${gather(combine, own, 'lane', `${leaders * step}`, `${size / leaders}`)}
        ${joined}[lane] = total;
      }
      workgroupBarrier();
      ${gather(combine, joined, 'first', `${step}`, `${leaders}`)}`;
  }
  const given = ['lane', 'member', ...(usesSubgroups ? ['subgroupLane', 'subgroupSize'] : [])];
  s.declare(`
    var<workgroup> ${own}: array<${type}, ${WORKGROUP_SIZE}>;
    var<workgroup> ${joined}: array<${type}, ${WORKGROUP_SIZE}>;
    fn ${name}(value: ${type}, ${given.map((each) => `${each}: u32`).join(', ')}) -> ${type} {
      let first = lane - member * ${step};
      var total = value;
      ${own}[lane] = value;
      ${body}
      return total;
    }`);
  return `${name}(${value}, ${given.join(', ')})`;
}

/** Declares `name(a, b)`, and returns an expression that applies it to all of `values`, in pairs. */
export function combining(s: ShaderBuilder, name: string, type: string, combined: string) {
  s.declare(`fn ${name}(a: ${type}, b: ${type}) -> ${type} { return ${combined}; }`);
  const fold = (values: string[], half = values.length >> 1): string =>
    half === 0 ? values[0] : `${name}(${fold(values.slice(0, half))}, ${fold(values.slice(half))})`;
  return (values: string[]): string => fold(values);
}
