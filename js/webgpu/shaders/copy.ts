// Strided copies: the shader behind slices, slice updates, transposes, concats, tiles and pads.

import {
  WIDEST_ACCESS,
  type ClearCommand,
  type CopyCommand,
} from '../../generated/gpu-commands.js';
import { wgslType } from './elements.js';
import { type ShaderBuilder, walk, type Program } from './shader.js';

export function copy(command: CopyCommand, s: ShaderBuilder): Program {
  s.input('load', { ...command.source, element: command.unit });
  s.output('store', { ...command.destination, element: command.unit });
  return s.forEachItem(`
    var source = ${command.sourceStart};
    var destination = ${command.destinationStart};
    ${walk(command.axes, 'id', { source: 'source', destination: 'destination' })}
    store(destination, load(source));`);
}

export function clear({ result }: ClearCommand, s: ShaderBuilder): Program {
  s.output('store', { ...result, element: WIDEST_ACCESS });
  return s.forEachItem(`store(id, ${wgslType(WIDEST_ACCESS).type}());`);
}
