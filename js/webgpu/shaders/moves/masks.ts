// Results whose elements are one thing or another by their position.

import type { BandCommand, OneHotCommand } from '../../../generated/gpu-commands.js';
import { wgslType, widenInteger } from '../elements.js';
import type { Program, ShaderBuilder } from '../shader.js';

export function band(command: BandCommand, s: ShaderBuilder): Program {
  const { unit, rows, columns } = command;
  s.input('load', { ...command.source, element: unit });
  s.output('store', { ...command.result, element: unit });
  return s.forEachItem(`
    let row = id / ${columns} % ${rows};
    let column = id % ${columns};
    let isKept = column + ${command.lower} >= row && column <= row + ${command.upper};
    store(id, select(${wgslType(unit).type}(), load(id), isKept));`);
}

export function oneHot(command: OneHotCommand, s: ShaderBuilder): Program {
  const { unit, indices, depth, inner } = command;
  s.input('loadIndex', indices);
  s.input('on', { ...command.on, element: unit });
  s.input('off', { ...command.off, element: unit });
  s.output('store', { ...command.result, element: unit });
  return s.forEachItem(`
    let line = id / ${inner};
    let index = loadIndex(line / ${depth} * ${inner} + id - line * ${inner});
    let isOn = all(${widenInteger('index', indices.element)} == vec2u(line % ${depth}, 0));
    store(id, select(off(0), on(0), isOn));`);
}
