// Depthwise convolution with an unrolled window. Neighbouring invocations take neighbouring
// channels, four each, and the outputs of a run share the pixels that their windows overlap in.

import type { DepthwiseCommand } from '../../../generated/gpu-commands.js';
import type { Program, ShaderBuilder } from '../shader.js';
import { declareEpilogue } from './epilogue.js';
import { unroll } from '../unroll.js';

export function depthwise(command: DepthwiseCommand, s: ShaderBuilder): Program | undefined {
  const { run, runStride, taps, inputSize, outputSize, strides, dilations, padding } = command;
  if (!declareEpilogue(s, command.epilogue, 4)) return undefined;
  s.input('image', command.input, 4);
  s.input('weight', command.filter, 4);
  s.output('store', command.result, 4);

  // Coordinates in the padding wrap around to large ones.
  const loadPixel = (i: number) => `
    var pixel${i} = vec4f();
    {
      let x = left + ${i} * ${dilations[1]};
      if ((y < ${inputSize[0]}) & (x < ${inputSize[1]})) { pixel${i} = image(line + x * channels); }
    }`;
  const addTap = (row: number, tap: number) => `{
    let w = weight(${row * taps[1] + tap} * channels + channel);
    ${unroll(run, (i) => `sum${i} = fma(pixel${i * runStride + tap}, w, sum${i});`)}
  }`;
  const addRow = (row: number) => `{
    let y = top + ${row} * ${dilations[0]};
    let line = (picture * ${inputSize[0]} + y) * ${inputSize[1]} * channels + channel;
    ${unroll((run - 1) * runStride + taps[1], loadPixel)}
    ${unroll(taps[1], (tap) => addTap(row, tap))}
  }`;
  const storeSum = (i: number) => `
    if (column + ${i} < ${outputSize[1]}) {
      let index = (rowOfAll * ${outputSize[1]} + column + ${i}) * channels + channel;
      store(index, epilogue(index, sum${i}));
    }`;
  return s.forEachItem(
    `let channels = ${command.channels};
    let runs = (${outputSize[1]} + ${run - 1}) / ${run};
    let runOfAll = id / (channels / 4);
    let channel = id * 4 - runOfAll * channels;
    let rowOfAll = runOfAll / runs;
    let column = (runOfAll - rowOfAll * runs) * ${run};
    let picture = rowOfAll / ${outputSize[0]};
    let top = (rowOfAll - picture * ${outputSize[0]}) * ${strides[0]} - ${padding[0]};
    let left = column * ${strides[1]} - ${padding[1]};
    ${unroll(run, (i) => `var sum${i} = vec4f();`)}
    ${unroll(taps[0], addRow)}
    ${unroll(run, storeSum)}`,
    128,
  );
}
