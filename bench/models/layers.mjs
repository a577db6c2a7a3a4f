// What the converters share. A model is { input, steps, outputs? }, as layers.json has it: each step
// names its inputs by number, from 0 for the model's input, and images have their channels last.

export const outputsOf = ({ steps, outputs = [steps.length] }) => outputs;

/** The zeros before and after each side of an image. One that a step strides over has even sides. */
export function paddingOf({ kernel, stride, padding = 'SAME' }) {
  const after = padding === 'SAME' ? (kernel.shape[0] - 1) / 2 : 0;
  return [stride === 1 ? after : 0, after];
}

/** A convolution's kernel as [outputs, inputs of a group, height, width]. */
export function channelsFirstKernel({ op, kernel: { values, shape } }) {
  const [height, width] = shape;
  const [inputs, outputs] = op === 'depthwise' ? [1, shape[2]] : shape.slice(2);
  const taps = height * width;
  const moved = values.map((_, i) => {
    const [output, input, tap] = [
      Math.floor(i / taps / inputs),
      Math.floor(i / taps) % inputs,
      i % taps,
    ];
    return values[(tap * inputs + input) * outputs + output];
  });
  return { values: moved, shape: [outputs, inputs, height, width] };
}
