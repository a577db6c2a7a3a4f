// The table of operators.

import { OpError } from '../../base/errors.js';
import type { ModelFile, Operator } from '../file/model-file.js';
import type { Lower, Operators } from '../graph/call.js';
import { ARRAYS } from './arrays.js';
import { CONTROL_FLOW } from './control-flow.js';
import { CONVOLUTIONS } from './convolutions.js';
import { ELEMENTWISE } from './elementwise.js';
import { IMAGES } from './images.js';
import { LOOKUPS } from './lookups.js';
import { LSTMS } from './lstm.js';
import { PRODUCTS } from './products.js';
import { REDUCTIONS } from './reductions.js';
import { RNNS } from './rnn.js';
import { STATEFUL } from './stateful.js';
import { transposeConv, transposeConvWithBias } from './transposed-convolution.js';

const BUILTIN: Operators = {
  ...ARRAYS,
  ...CONTROL_FLOW,
  ...CONVOLUTIONS,
  ...ELEMENTWISE,
  ...IMAGES,
  ...LOOKUPS,
  ...LSTMS,
  ...PRODUCTS,
  ...REDUCTIONS,
  ...RNNS,
  ...STATEFUL,
  TRANSPOSE_CONV: transposeConv,
};

const CUSTOM: Operators = {
  Convolution2DTransposeBias: transposeConvWithBias,
};

export function findOperator({ name, isCustom }: Operator): Lower | undefined {
  const table = isCustom ? CUSTOM : BUILTIN;
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/** Throws one error for all of a file's operators that have no lowering. */
export function refuseOperators({ subgraphs }: ModelFile): never {
  const missing = subgraphs.flatMap(({ operators }) =>
    operators.filter((each) => !findOperator(each)),
  );
  const names = new Set(
    missing.map(({ name, isCustom }) => (isCustom ? `${name} (custom)` : name)),
  );
  throw new OpError(
    'UNIMPLEMENTED',
    `This TFLite model has operators that are not supported: ${[...names].sort().join(', ')}`,
  );
}
