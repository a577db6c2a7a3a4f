// What layers take and give: a tensor, or arrays and objects of them.

import { leavesOf, mapLeaves } from '../../trace/nest.js';

/** One item, or arrays and objects of items. An object's are taken in the order of its sorted keys. */
export type Nested<T> = T | Nested<T>[] | { [key: string]: Nested<T> };

/** The sizes of a tensor, with `null` for those that vary, such as the batch's. */
export type Dims = (number | null)[];

type Class<T> = abstract new (...args: never[]) => T;

/** Those leaves of `nest` that are of the class. */
export function instancesIn<T>(type: Class<T>, nest: unknown): T[] {
  return leavesOf(nest).filter((leaf): leaf is T => leaf instanceof type);
}

/** A copy of `nest` with those leaves replaced. */
export function mapInstances<T, Result>(
  type: Class<T>,
  nest: unknown,
  replace: (leaf: T, index: number) => Result,
): Nested<Result> {
  let next = 0;
  const map = (leaf: unknown) => (leaf instanceof type ? replace(leaf, next++) : leaf);
  return mapLeaves(nest, map) as Nested<Result>;
}
