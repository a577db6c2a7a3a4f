// The shaders that read indices: gathering by them, checking them, and sorting them for a scatter.

import { wgslType, widenInteger } from './elements.js';
import { MAX_FAILED_CHECKS, ShaderBuilder, WORKGROUP_SIZE, type Shader } from './shader.js';

/** The number of the slice that a bad index picks. It sorts last. */
export const NO_SLICE = '0xffffffffu';

/** Declares `checkedSlice(position)`: the slice that an index picks, having reported a bad one. */
function readingIndices(dtype: string, depthWord: string): ShaderBuilder {
  const s = new ShaderBuilder();
  const depth = Number(depthWord);
  s.input('index', dtype);
  s.useFaultRecord();
  const [first, isLenient, allowsNegative] = [s.parameter(), s.parameter(), s.parameter()];
  const limits = Array.from({ length: depth }, () => s.parameter());
  const steps = limits.map(
    (limit, axis) => `{
      let at = coordinate(position, ${axis});
      if (at.y != 0 || at.x >= ${limit}) { return ${NO_SLICE}; }
      slice = slice * ${limit} + at.x;
    }`,
  );
  s.declare(`
    fn coordinate(position: u32, axis: u32) -> vec2u {
      let value = index(${first} + position * ${depth} + axis);
      return ${widenInteger('value', dtype)};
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
  return s;
}

export function check(dtype: string, depth: string): Shader {
  return readingIndices(dtype, depth).forEachItem('checkedSlice(id);');
}

/** The result is [batches, outer, picks] slices, out of [batches, outer, limit]. */
export function gather(dtype: string, depth: string, unit: string): Shader {
  const s = readingIndices(dtype, depth);
  s.input('load', unit);
  s.output('store', unit);
  return s.forEachItem(`
    let first = ${s.parameter()};
    let sliceSize = ${s.parameter()};
    let picks = ${s.parameter()};
    let outer = ${s.parameter()};
    let limit = ${s.parameter()};
    let picked = id / sliceSize;
    let block = picked / picks;
    let slice = checkedSlice(block / outer * picks + picked - block * picks);
    var value = ${wgslType(unit).type}();
    if (slice != ${NO_SLICE}) {
      value = load(first + (block * limit + slice) * sliceSize + id - picked * sliceSize);
    }
    store(id, value);`);
}

/** Writes pairs of slice and position, in order within each run of a workgroup's length. */
export function sort(dtype: string, depth: string): Shader {
  const s = readingIndices(dtype, depth);
  s.output('store', '8');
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
export function merge(): Shader {
  const s = new ShaderBuilder();
  s.input('load', '8');
  s.output('store', '8');
  return s.forEachItem(`
    let run = ${s.parameter()};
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
export function unique(dtype: string): Shader {
  const s = new ShaderBuilder();
  s.input('load', '8');
  s.output('storeSlice', dtype);
  s.output('storePlace', 'int32');
  return s.forEachItem(`
    let pair = load(id);
    var low = 0u;
    var high = id;
    while (low < high) {
      let middle = (low + high) / 2;
      if (load(middle).x < pair.x) { low = middle + 1; } else { high = middle; }
    }
    let slice = select(-1, i32(pair.x), low == id);
    storeSlice(id, ${dtype === 'int64' ? widenInteger('slice', 'int32') : 'slice'});
    storePlace(pair.y, i32(low));`);
}
