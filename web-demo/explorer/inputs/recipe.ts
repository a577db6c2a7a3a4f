// Makes an input step by step, and writes each step down as code.

import * as tl from 'tensorloom';

import { describeTensor, formatShape } from '../../shared/format.js';
import { sizeOf } from '../values/value.js';
import type { Port } from './feed.js';

/** A value as JavaScript. */
export function literal(value: unknown): string {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'number') return Object.is(value, -0) ? '-0' : String(value);
  if (value instanceof Uint8Array) return `Uint8Array.from([${value.join(', ')}])`;
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).map(
    ([key, item]) => `${keyLiteral(key)}: ${literal(item)}`,
  );
  return `{ ${entries.join(', ')} }`;
}

export const keyLiteral = (key: string) => (/^[a-z]\w*$/i.test(key) ? key : literal(key));

export const readCode = ({ name }: File) => `await readFile(${literal(name)})`;

/** The shape that `declared` gives those elements, if it leaves no doubt. */
function fitShape(given: number[], declared: (number | null)[]): number[] | undefined {
  const fits = (shape: number[]) =>
    shape.length === declared.length &&
    declared.every((side, axis) => side === null || side === shape[axis]);
  // People leave out the batch, and a single channel.
  const candidates = [given, [1, ...given], [...given, 1], [1, ...given, 1]];
  if (given.length <= 1) {
    const size = sizeOf(given);
    const open = declared.lastIndexOf(null);
    const known = declared.map((side) => side ?? 1);
    const rest = size / sizeOf(known);
    if (rest === 1) candidates.push(known);
    else if (open >= 0 && Number.isInteger(rest)) candidates.push(known.with(open, rest));
  }
  return candidates.find(fits);
}

export class Recipe {
  /** The recipe owns it. */
  tensor: tl.Tensor;
  /** The file that the code reads, if the visitor does not have it. */
  madeFile: File | undefined;
  /** What the visitor should know of how it was made. */
  readonly notes: string[] = [];
  /** Of a picture: its pixels as the model gets them, before they are scaled. */
  preview: ImageData | undefined;
  readonly #steps: ((name: string) => string)[];

  constructor(code: string, tensor: tl.Tensor) {
    this.#steps = [() => code];
    this.tensor = tensor;
  }

  /** Calls the library's function of that name, with the tensor and then `rest`. */
  apply<Rest extends unknown[]>(
    name: string,
    fn: (x: tl.Tensor, ...rest: Rest) => tl.Tensor,
    ...rest: NoInfer<Rest>
  ): this {
    const code = (x: string) => `tl.${name}(${[x, ...rest.map(literal)].join(', ')})`;
    return this.step(code, (x) => fn(x, ...rest));
  }

  /** A step that fails leaves nothing allocated. */
  step(code: (name: string) => string, compute: (x: tl.Tensor) => tl.Tensor): this {
    using before = this.tensor;
    this.#steps.push(code);
    this.tensor = tl.tidy(() => compute(before));
    return this;
  }

  /** Gives the tensor the input's shape, or throws. */
  fitTo(port: Port): this {
    const given = this.tensor.shape as number[];
    const shape = port.shape ? fitShape(given, [...port.shape]) : given;
    if (shape) return `${shape}` === `${given}` ? this : this.apply('reshape', tl.reshape, shape);
    this.tensor.dispose();
    const found = given.length === 0 ? 'is a scalar' : `has the shape ${formatShape(given)}`;
    throw new Error(`This ${found}, but the model takes ${describeTensor(port)}.`);
  }

  /** Statements that leave the tensor in a variable of that name. */
  toCode(name: string): string {
    const declaration = this.#steps.length > 1 ? 'let' : 'const';
    return `${declaration} ${this.#steps.map((step) => `${name} = ${step(name)};`).join('\n')}`;
  }
}
