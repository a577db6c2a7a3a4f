// Running sums and products. Each member of a team takes a stretch of the line, and starts from the
// totals of those before it.

import { WORKGROUP_SIZE, type ScanCommand } from '../../../generated/gpu-commands.js';
import type { Program, ShaderBuilder } from '../shader.js';
import { findReducer } from './reducers.js';
import { combining, joinTeam } from './teams.js';

export function scan(command: ScanCommand, s: ShaderBuilder): Program | undefined {
  const { source, teamSize, isExclusive } = command;
  const reducer = findReducer(command.op, source.element);
  if (!reducer) return undefined;
  combining(s, 'combine', reducer.type, reducer.combined);
  s.input('load', source);
  s.output('store', command.result);
  s.declare(`var<workgroup> totals: array<${reducer.type}, ${WORKGROUP_SIZE}>;`);
  const alongStretch = (body: string) => `
    for (var term = member * stretch; term < end; term++) {
      let at = start + ${command.isReversed ? '(size - 1 - term)' : 'term'} * inner;
      let next = combine(total, load(at));
      ${body}
      total = next;
    }`;
  const catchUp = `
    ${alongStretch('')}
    totals[lane] = total;
    workgroupBarrier();
    total = ${reducer.start};
    for (var other = lane - member; other < lane; other++) { total = combine(total, totals[other]); }`;
  return s.forEachWorkgroup(`
    ${joinTeam({ size: teamSize, areInterleaved: false })}
    let size = ${command.length};
    let inner = ${command.inner};
    let start = team / inner * size * inner + team % inner;
    let stretch = (size + ${teamSize - 1}) / ${teamSize};
    let end = select(0, min((member + 1) * stretch, size), team < ${command.teams});
    var total = ${reducer.start};
    ${teamSize > 1 ? catchUp : ''}
    ${alongStretch(`store(at, ${isExclusive ? 'total' : 'next'});`)}`);
}
