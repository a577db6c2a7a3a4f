// Local response normalization and its gradient, which sum over a window of channels.

import type { LocalResponseCommand } from '../../../generated/gpu-commands.js';
import type { Program, ShaderBuilder } from '../shader.js';

export function localResponse(command: LocalResponseCommand, s: ShaderBuilder): Program {
  const { channels, radius, bias, alpha, beta } = command;
  const sumNearby = (name: string, term: string) =>
    `var ${name} = 0.0; for (var at = begin; at < end; at++) { ${name} += ${term}; }`;
  // Source 0 is the op's input, and source 1 the gradient of its output.
  const stages: Record<string, string> = {
    Normalize: `store(id, load0(id) * powerOf(norm, -${beta}));`,
    // Source 2 is that output.
    Ratio: 'store(id, quotientOf(load1(id) * load2(id), norm));',
    // Source 2 holds the ratios.
    Gradient: `
      ${sumNearby('ratios', 'load2(at)')}
      store(id, ratios * load0(id) * (-2 * ${alpha} * ${beta}) + load1(id) * powerOf(norm, -${beta}));`,
  };
  command.sources.forEach((source, i) => s.input(`load${i}`, source));
  s.output('store', command.result);
  return s.forEachItem(`
    let channel = id % ${channels};
    let begin = id - min(channel, ${radius});
    let end = id + 1 + min(${channels} - 1 - channel, ${radius});
    ${sumNearby('squares', 'load0(at) * load0(at)')}
    let norm = squares * ${alpha} + ${bias};
    ${stages[command.stage]}`);
}
