// The shaders that read indices: gathering by them, checking them, and sorting them for a scatter.

import {
  WORKGROUP_SIZE,
  type CheckCommand,
  type CheckedIndices,
  type GatherCommand,
  type MergeCommand,
  type SortCommand,
  type UniqueCommand,
} from '../../generated/gpu-commands.js';
import { wgslType, widenInteger } from './elements.js';
import { MAX_FAILED_CHECKS, type ShaderBuilder, type Program } from './shader.js';

/** The number of the slice that a bad index picks. It sorts last. */
export const NO_SLICE = '0xffffffffu';

/** The bytes in a pair of a slice's number and a position. */
export const PAIR = 8;

/** Declares `checkedSlice(position)`: the slice that an index picks, having reported a bad one. */
function declareIndices(
  s: ShaderBuilder,
  { values, limits, isLenient, allowsNegative }: CheckedIndices,
): void {
  const depth = limits.length;
  s.input('loadIndex', values);
  s.useFaultRecord();
  const steps = limits.map(
    (limit, axis) => `{
      let at = coordinate(position, ${axis});
      if (at.y != 0 || at.x >= ${limit}) { return ${NO_SLICE}; }
      slice = slice * ${limit} + at.x;
    }`,
  );
  s.declare(`
    fn coordinate(position: u32, axis: u32) -> vec2u {
      let value = loadIndex(position * ${depth} + axis);
      return ${widenInteger('value', values.element)};
    }
    fn sliceAt(position: u32) -> u32 {
      var slice = 0u;
      ${steps.join('\n')}
      return slice;
    }
    fn isFault(position: u32) -> bool {
      let isPassedOver = ${allowsNegative} != 0 && i32(coordinate(position, 0).y) < 0;
      return ${isLenient} == 0 && !isPassedOver && sliceAt(position) == ${NO_SLICE};
    }
    // One invocation gets to describe the fault, and looks for the index that the CPU would name.
    fn report(position: u32) {
      if (atomicMax(&fault.last, words[0].y) < words[0].y) {
        let place = atomicAdd(&fault.numFailed, 1);
        if (place < ${MAX_FAILED_CHECKS}) { fault.failed[place] = words[0].y; }
      }
      if (atomicExchange(&fault.isClaimed, 1) != 0) { return; }
      var earliest = 0u;
      while (earliest < position && !isFault(earliest)) { earliest++; }
      fault.first = words[0].y;
      fault.position = earliest;
      for (var axis = 0u; axis < ${depth}; axis++) {
        fault.coordinates[axis] = coordinate(earliest, axis);
      }
    }
    fn checkedSlice(position: u32) -> u32 {
      let slice = sliceAt(position);
      if (slice == ${NO_SLICE} && isFault(position)) { report(position); }
      return slice;
    }`);
}

export function check({ indices }: CheckCommand, s: ShaderBuilder): Program {
  declareIndices(s, indices);
  return s.forEachItem('checkedSlice(id);');
}

export function gather(command: GatherCommand, s: ShaderBuilder): Program {
  const { unit } = command;
  declareIndices(s, command.indices);
  s.input('load', { ...command.source, element: unit, first: command.sourceStart });
  s.output('store', { ...command.result, element: unit });
  return s.forEachItem(`
    let sliceSize = ${command.sliceSize};
    let picks = ${command.picks};
    let outer = ${command.outer};
    let limit = ${command.limit};
    let picked = id / sliceSize;
    let block = picked / picks;
    let slice = checkedSlice(block / outer * picks + picked - block * picks);
    var value = ${wgslType(unit).type}();
    if (slice != ${NO_SLICE}) {
      value = load((block * limit + slice) * sliceSize + id - picked * sliceSize);
    }
    store(id, value);`);
}

/** Writes pairs of slice and position, in order within each run of a workgroup's length. */
export function sort({ indices, pairs }: SortCommand, s: ShaderBuilder): Program {
  declareIndices(s, indices);
  s.output('store', { ...pairs, element: PAIR });
  return s.forEachItem(`
    let slice = checkedSlice(id);
    let start = id - lane;
    var place = start;
    for (var other = start; other < min(start + ${WORKGROUP_SIZE}, count); other++) {
      let theirs = sliceAt(other);
      place += u32(theirs < slice || (theirs == slice && other < id));
    }
    store(place, vec2u(slice, id));`);
}

/** Merges neighbouring runs of pairs: each pair searches the other run for its own place. */
export function merge({ pairs, merged, run }: MergeCommand, s: ShaderBuilder): Program {
  s.input('load', { ...pairs, element: PAIR });
  s.output('store', { ...merged, element: PAIR });
  return s.forEachItem(`
    let run = ${run};
    let pair = load(id);
    let otherStart = min(((id / run) ^ 1) * run, count);
    var low = otherStart;
    var high = min(otherStart + run, count);
    while (low < high) {
      let middle = (low + high) / 2;
      let theirs = load(middle);
      if (theirs.x < pair.x || (theirs.x == pair.x && theirs.y < pair.y)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    store(((id / run) & ~1u) * run + id % run + low - otherStart, pair);`);
}

/** From sorted pairs: each slice at its first mention and -1 at the others, and where that is. */
export function unique({ pairs, distinct, positions }: UniqueCommand, s: ShaderBuilder): Program {
  s.input('load', { ...pairs, element: PAIR });
  s.output('storeSlice', distinct);
  s.output('storePlace', positions);
  return s.forEachItem(`
    let pair = load(id);
    var low = 0u;
    var high = id;
    while (low < high) {
      let middle = (low + high) / 2;
      if (load(middle).x < pair.x) { low = middle + 1; } else { high = middle; }
    }
    let slice = select(-1, i32(pair.x), low == id);
    storeSlice(id, ${distinct.element === 'int64' ? widenInteger('slice', 'int32') : 'slice'});
    storePlace(pair.y, i32(low));`);
}
