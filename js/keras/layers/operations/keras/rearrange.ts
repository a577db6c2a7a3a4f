// `rearrange`, which splits, moves and joins axes by a pattern such as 'b (h w) c -> b c h w'.

import { describeValue, invalidArgument } from '../../../../base/errors.js';
import { floorDiv } from '../../../../ops/math-arithmetic.js';
import { reshape } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { camelCase } from '../../../engine/config.js';
import { type Size } from '../../shapes.js';
import { permute, productOf, rankOf, sizeOf } from '../axes.js';
import { op } from '../definition.js';

const groupsOf = (side = '') =>
  (side.match(/\w+|\(.*?\)/g) ?? []).map((group) => (group.match(/\w+/g) ?? []).map(camelCase));

function rearrange(x: Tensor, pattern: string, lengths: Record<string, number>): Tensor {
  const [from, to] = [0, 1].map((side) => groupsOf(pattern.split('->')[side]));
  const names = from.flat();
  const misfit = () =>
    invalidArgument(`The pattern ${describeValue(pattern)} does not fit its input and lengths`);
  const sizes = new Map<string, Size>(Object.entries(lengths));
  const hasSameAxes = String(names.toSorted()) === String(to.flat().sort());
  if (from.length !== rankOf(x) || !hasSameAxes) throw misfit();
  if ([...sizes.keys()].some((name) => !names.includes(name))) throw misfit();
  from.forEach((group, axis) => {
    const [open, another] = group.filter((name) => !sizes.has(name));
    if (another) throw misfit();
    const rest = productOf(group.map((name) => sizes.get(name) ?? 1)) as number;
    const total = sizeOf(x, axis);
    if (open)
      sizes.set(open, typeof total === 'number' ? Math.floor(total / rest) : floorDiv(total, rest));
  });
  const sizesOf = (group: string[]) => group.map((name) => sizes.get(name)!);
  const moved = permute(
    reshape(x, sizesOf(names)),
    to.flat().map((name) => names.indexOf(name)),
  );
  return reshape(
    moved,
    to.map((group) => productOf(sizesOf(group))),
  );
}

export const EINOPS = { Rearrange: op('tensor pattern! **lengths', {}, rearrange) };
