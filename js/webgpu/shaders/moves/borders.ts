// Gives a tensor borders, and folds mirrored ones back in.

import type {
  BorderedAxis,
  ExtendCommand,
  FoldBordersCommand,
} from '../../../generated/gpu-commands.js';
import { wgslType } from '../elements.js';
import type { Program, ShaderBuilder } from '../shader.js';

/** Statements that cut `id` into `position0` and so on. */
function locate(sizes: string[]): string {
  const steps = sizes.map((size, i) =>
    i === 0 ? 'let position0 = rest;' : `let position${i} = rest % ${size}; rest /= ${size};`,
  );
  return `var rest = id; ${steps.reverse().join('\n')}`;
}

const indexIn = (sizes: string[]) =>
  sizes.reduce((outer, size, i) => `(${outer} * ${size} + at${i})`, '0');

/** How many elements at the edge a mirror image leaves out. */
const skippedBy = (border: string) => (border === 'Reflect' ? 1 : 0);

/** A unit that is full of one element. */
function fillingOf({ unit, filling }: ExtendCommand, s: ShaderBuilder): string {
  const { type } = wgslType(unit);
  if (filling.length === 0) return `${type}()`;
  const [{ value, bytes, start }] = filling;
  s.input('loadFilling', { ...value, element: bytes });
  const element = `loadFilling(${start})`;
  if (bytes === unit) return element;
  if (bytes === 8) return `${element}.xyxy`;
  return `${type}(${element} * ${{ 1: 0x01010101, 2: 0x00010001, 4: 1 }[bytes]})`;
}

/** Gives the input position `at`. The sums wrap around, so one before the start is huge. */
function sourceAlong(
  { input, before, hasBorder }: BorderedAxis,
  i: number,
  border: string,
): string {
  if (!hasBorder) return `let at${i} = position${i};`;
  const [at, isBefore] = [`(position${i} - ${before})`, `position${i} < ${before}`];
  if (border === 'Fill') return `let at${i} = ${at}; isInside &= at${i} < ${input};`;
  if (border === 'Wrap') return `let at${i} = ${at} + select(0, ${input}, ${isBefore});`;
  const skipped = skippedBy(border);
  const after = `select(${at}, 2 * ${input} - ${1 + skipped} - ${at}, ${at} >= ${input})`;
  return `let at${i} = select(${after}, ${before} + ${skipped} - 1 - position${i}, ${isBefore});`;
}

export function extend(command: ExtendCommand, s: ShaderBuilder): Program {
  const { unit, axes, border } = command;
  s.input('load', { ...command.source, element: unit, first: command.sourceStart });
  s.output('store', { ...command.result, element: unit });
  return s.forEachItem(`
    ${locate(axes.map(({ output }) => output))}
    var isInside = true;
    ${axes.map((axis, i) => sourceAlong(axis, i, border)).join('\n')}
    var value = ${fillingOf(command, s)};
    if (isInside) { value = load(${indexIn(axes.map(({ input }) => input))}); }
    store(id, value);`);
}

/** Along each axis an element shows up to three times: before the middle, in it, and after it. */
export function foldBorders(
  { axes, border, source, result }: FoldBordersCommand,
  s: ShaderBuilder,
): Program {
  const skipped = skippedBy(border);
  const loops = axes.reduceRight(
    (inner, { input, output, before, hasBorder }, i) => {
      if (!hasBorder) return `let at${i} = position${i}; ${inner}`;
      return `
        for (var side${i} = 0; side${i} < 3; side${i}++) {
          let mirror = select(2 * ${input} - ${skipped}, ${skipped}, side${i} == 0) - 1;
          let at${i} = ${before} + select(mirror - position${i}, position${i}, side${i} == 1);
          let isEdge = side${i} != 1 && at${i} - ${before} < ${input};
          if (isEdge || at${i} >= ${output}) { continue; }
          ${inner}
        }`;
    },
    `total += load(${indexIn(axes.map(({ output }) => output))});`,
  );
  s.input('load', source);
  s.output('store', result);
  return s.forEachItem(`
    ${locate(axes.map(({ input }) => input))}
    var total = 0.0;
    ${loops}
    store(id, total);`);
}
