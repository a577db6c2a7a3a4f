// Strided copies: the shader behind slices, slice updates, transposes, concats, tiles and pads.

import { ShaderBuilder, type Shader } from './shader.js';

export function copy(unit: string, rank: string): Shader {
  const s = new ShaderBuilder();
  s.input('load', unit);
  s.output('store', unit);
  return s.forEachItem(`
    var source = ${s.parameter()};
    var destination = ${s.parameter()};
    ${s.walk(Number(rank), 'id', ['source', 'destination'])}
    store(destination, load(source));`);
}

export function clear(): Shader {
  const s = new ShaderBuilder();
  s.output('store', '16');
  return s.forEachItem('store(id, vec4u());');
}
