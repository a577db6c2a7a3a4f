// Python tells 2.0 from 2, and an op's result may have another dtype for it. `JSON.parse` does not.

import { isPlainObject } from '../../../trace/nest.js';
import { isSerialized } from '../../engine/config.js';
import { isOperation } from './index.js';
import { WholeFloat } from './values.js';

type Container = Record<string, unknown>;

/**
 * Parses a model's settings, with a `WholeFloat` for each such number among the arguments of ops.
 * They are found by parsing the text again with other numbers in their places.
 */
export function parseKeepingFloats(text: string, parse: (text: string) => unknown): unknown {
  const parsed = parse(text);
  if (!/OpLambda"|"args"/.test(text)) return parsed;
  const altered = parse(text.replace(/(?<=\d)\.0(?=\s*[,\]}])/g, '.5'));
  // Not recursive, since a file may be nested to any depth.
  const pending: [unknown, unknown, boolean][] = [[parsed, altered, false]];
  for (let next; (next = pending.pop());) {
    const [own, other, isInCall] = next as [Container, Container | undefined, boolean];
    // An array constant has a dtype.
    if (!other || (isSerialized(own) && /^__(numpy|tensor)__$/.test(own.class_name))) continue;
    const isOp = isSerialized(own) && isOperation(own);
    for (const [key, value] of Object.entries(own)) {
      if (Array.isArray(value) || isPlainObject(value)) {
        pending.push([value, other[key], isInCall || (isOp && key === 'inbound_nodes')]);
      } else if (isInCall && Number.isInteger(value) && value !== other[key]) {
        own[key] = new WholeFloat(value as number);
      }
    }
  }
  return parsed;
}
