// The shapes of the weights that an equation asks for.

import { invalidArgument } from '../../../base/errors.js';
import type { Dims } from '../../engine/nested.js';
import { requireRank } from '../checks.js';
import { indicesTo } from '../shapes.js';

const FORMS = [
  /^([a-z]+),([a-z]+)->([a-z]+)$/i,
  /^\.{3}([a-z]+),([a-z]+)->\.{3}([a-z]+)$/i,
  /^([a-z]{2,})\.{3},([a-z]+)->([a-z]+)\.{3}$/i,
];

/** One for each axis, those that the equation elides included. */
export type EinsumLabels = Record<'input' | 'kernel' | 'output', readonly string[]>;

export interface EinsumShapes {
  labels: EinsumLabels;
  kernel: number[];
  bias: number[] | undefined;
  /** Of the kernel. */
  inputAxes: number[];
  outputAxes: number[];
}

/** `outputShape` leaves out the batch, and the axes that the equation elides. */
export function einsumShapes(
  equation: string,
  inputShape: Dims,
  outputShape: Readonly<Dims>,
  biasAxes: string | null,
): EinsumShapes {
  const refuse = (problem: string) => invalidArgument(`The equation '${equation}' ${problem}`);
  const match = FORMS.map((form) => form.exec(equation)).find(Boolean);
  if (!match) throw refuse("is not like 'ab,bc->ac', '...b,bc->...c' or 'ab...,bc->ac...'");
  const [input, kernel, output] = match.slice(1).map((labels) => [...labels]);
  requireRank(inputShape, input.length, equation.includes('.') ? Infinity : input.length);
  const numElided = inputShape.length - input.length;
  const numLeading = equation.startsWith('.') ? numElided : 0;
  const given = numLeading > 0 ? outputShape : [inputShape[0], ...outputShape];
  const inputSizes = new Map(input.map((label, i) => [label, inputShape[numLeading + i]]));
  const outputSizes = new Map(output.map((label, i) => [label, given[i]]));

  for (const [label, size] of outputSizes) {
    if (size === undefined) throw refuse(`gives more axes than outputShape, [${outputShape}], has`);
    if (!inputSizes.has(label) && !kernel.includes(label)) {
      throw refuse(`has '${label}' in its output alone`);
    }
    const other = inputSizes.get(label) ?? size;
    if (size !== null && other !== size) {
      throw refuse(`keeps '${label}', which is ${other} in the input but ${size} in outputShape`);
    }
  }
  const sizeOf = (label: string) => {
    const size = outputSizes.get(label) ?? inputSizes.get(label);
    if (typeof size === 'number') return size;
    throw refuse(`needs the size of '${label}', which neither the input nor outputShape gives`);
  };

  let bias: number[] | undefined;
  if (biasAxes) {
    const stray = [...biasAxes].find((label) => !output.includes(label));
    if (stray) throw refuse(`has no '${stray}' in its output, as biasAxes needs`);
    const labels = output.slice(output.findIndex((label) => biasAxes.includes(label)));
    bias = labels.map((label) => (biasAxes.includes(label) ? sizeOf(label) : 1));
    bias.push(...Array<number>(numElided - numLeading).fill(1));
  }
  const axes = indicesTo(kernel.length);
  const elided = indicesTo(numElided).map(String);
  const inFull = (labels: string[]) =>
    numLeading > 0 ? [...elided, ...labels] : [...labels, ...elided];
  return {
    labels: { input: inFull(input), kernel, output: inFull(output) },
    kernel: kernel.map(sizeOf),
    bias,
    inputAxes: axes.filter((axis) => !output.includes(kernel[axis])),
    outputAxes: axes.filter((axis) => output.includes(kernel[axis])),
  };
}
