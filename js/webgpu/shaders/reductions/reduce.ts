// One pass of a reduction, over the elements of a tree. Neighbouring lanes read neighbours.

import type { ReduceCommand } from '../../../generated/gpu-commands.js';
import { widenInteger } from '../elements.js';
import { declareElementwise } from '../expression.js';
import { LANES, vectorOf, type Program, type ShaderBuilder, type Width } from '../shader.js';
import { findReducer } from './reducers.js';
import { combining, joinTeam, teamTotal } from './teams.js';

export function reduce(command: ReduceCommand, s: ShaderBuilder): Program | undefined {
  const { tree, result, isStrided } = command;
  const width = tree.width as Width;
  const reducer = findReducer(command.op, (tree.terms.at(-1) ?? tree.operands.at(-1)!).dtype);
  if (!reducer || !declareElementwise(s, 'evaluate', tree, width)) return undefined;
  // A vector holds terms of one result, or if they are strided, a term of each of four.
  const [terms, results]: Width[] = isStrided ? [1, width] : [width, 1];
  const type = vectorOf(reducer.type, results);
  const ofEach = (make: (component: string) => string) =>
    results === 1 ? make('') : `vec4(${LANES.map((i) => make(`[${i}]`)).join(', ')})`;
  const fold = combining(s, 'combineOne', reducer.type, reducer.combined);
  combining(
    s,
    'combine',
    type,
    ofEach((at) => fold([`a${at}`, `b${at}`])),
  );
  const loaded =
    terms === 1
      ? ofEach((at) => reducer.of(`x${at}`, 'term'))
      : fold(LANES.map((i) => reducer.of(`x[${i}]`, `term + ${i}`)));
  const finished = ofEach((at) => reducer.finish(`total${at}`, command.divisor));
  const teams = { size: command.teamSize, areInterleaved: isStrided };
  s.output('store', result, results);
  return s.forEachWorkgroup(`
    ${joinTeam(teams)}
    let size = ${command.length};
    let parts = ${command.parts};
    let inner = ${isStrided ? command.inner : '1u'};
    let place = team * ${results};
    let isActive = team < ${command.teams};
    var total = ${type}(${reducer.start});
    if (isActive) {
      let part = place / inner;
      let outer = part / parts;
      let start = outer * size * inner + place - part * inner;
      for (var term = ((part - outer * parts) * ${teams.size} + member) * ${terms}; term < size;
           term += parts * ${teams.size * terms}) {
        let x = evaluate(start + term * inner);
        total = combine(total, ${loaded});
      }
    }
    total = ${teamTotal(s, 'share', teams, { type, combine: 'combine', value: 'total' })};
    if (isActive && member == 0) {
      store(place, ${result.element === 'int64' ? widenInteger(finished, 'uint32') : finished});
    }`);
}
