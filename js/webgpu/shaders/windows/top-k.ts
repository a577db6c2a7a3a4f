// The greatest elements of each row, by a merge sort that keeps only the head of each run.

import type { RankRunsCommand } from '../../../generated/gpu-commands.js';
import { wgslType } from '../elements.js';
import type { Program, ShaderBuilder } from '../shader.js';

export function rankRuns(command: RankRunsCommand, s: ShaderBuilder): Program {
  const { source, order, length, run, kept } = command;
  const [previous] = command.previous;
  const [values] = command.values;
  s.input('load', source);
  s.output('storeIndex', order);
  if (previous) s.input('indexAt', previous);
  if (values) s.output('storeValue', values);
  // NaN ranks above everything, and equal elements keep their order.
  s.declare(`
    fn keyAt(at: u32) -> i32 {
      let x = load(at);
      return ${source.element === 'int32' ? 'x' : 'select(ordinalOf(x), 0x7fffffff, isNan(x))'};
    }
    fn isAhead(row: u32, other: u32, index: u32, key: i32) -> bool {
      let theirs = keyAt(row + other);
      return (theirs > key) | ((theirs == key) & (other < index));
    }`);
  const count = `
    let index = position;
    let key = keyAt(id);
    let start = position - position % ${run};
    var place = 0u;
    for (var other = start; other < min(start + ${run}, ${length}); other++) {
      place += u32(isAhead(row, other, index, key));
    }`;
  const merge = `
    if (position % ${run} >= ${kept}) { return; }
    let index = indexAt(id);
    let key = keyAt(row + index);
    let start = ((position / ${run}) & ~1u) * ${run};
    let otherStart = min(((position / ${run}) ^ 1) * ${run}, ${length});
    var low = otherStart;
    var high = min(otherStart + min(${run}, ${kept}), ${length});
    while (low < high) {
      let middle = (low + high) / 2;
      if (isAhead(row, indexAt(row + middle), index, key)) { low = middle + 1; } else { high = middle; }
    }
    let place = position % ${run} + low - otherStart;`;
  const { type } = wgslType(order.element);
  const finish = `
    let at = id / ${length} * ${kept} + place;
    storeIndex(at, ${type === 'vec2u' ? 'vec2u(index, 0)' : `${type}(index)`});
    storeValue(at, load(row + index));`;
  return s.forEachItem(`
    let position = id % ${length};
    let row = id - position;
    ${previous ? merge : count}
    if (place >= ${kept}) { return; }
    ${values ? finish : 'storeIndex(row + start + place, index);'}`);
}
