// The table of operators.

import { OpError } from '../../base/errors.js';
import { notInLite } from '../../wasm/editions/edition.js';
import { core } from '../../wasm/module.js';
import type { ModelFile, Operator } from '../file/model-file.js';
import type { Lower, Operators } from '../graph/call.js';
import { ARRAYS } from './arrays.js';
import { COMPARISONS } from './comparisons.js';
import { CONTROL_FLOW } from './control-flow.js';
import { CONVOLUTIONS } from './convolutions.js';
import { detectionPostProcess, hardSuppression, softSuppression } from './detection.js';
import { ELEMENTWISE } from './elementwise.js';
import { IMAGES } from './images.js';
import { LOOKUPS } from './lookups.js';
import { LSTMS } from './lstm.js';
import { MEDIAPIPE } from './mediapipe.js';
import { PRODUCTS } from './products.js';
import { REDUCTIONS } from './reductions.js';
import { RNNS } from './rnn.js';
import { STABLEHLO } from './stablehlo.js';
import { STATEFUL } from './stateful.js';
import { AUDIO, flex, isRunnableFlex } from './tensorflow.js';
import { transposeConv } from './transposed-convolution.js';

const BUILTIN: Operators = {
  ...ARRAYS,
  ...COMPARISONS,
  ...CONTROL_FLOW,
  ...CONVOLUTIONS,
  ...ELEMENTWISE,
  ...IMAGES,
  ...LOOKUPS,
  ...LSTMS,
  ...PRODUCTS,
  ...REDUCTIONS,
  ...RNNS,
  ...STABLEHLO,
  ...STATEFUL,
  NON_MAX_SUPPRESSION_V4: hardSuppression,
  NON_MAX_SUPPRESSION_V5: softSuppression,
  TRANSPOSE_CONV: transposeConv,
};

const CUSTOM: Operators = {
  ...AUDIO,
  ...MEDIAPIPE,
  TFLite_Detection_PostProcess: detectionPostProcess,
};

export function findOperator({ name, isCustom }: Operator): Lower | undefined {
  const table = isCustom ? CUSTOM : BUILTIN;
  if (Object.hasOwn(table, name)) return table[name];
  return isCustom && isRunnableFlex(name) ? flex : undefined;
}

/** Throws one error for all of a file's operators that have no lowering. */
export function refuseOperators({ subgraphs }: ModelFile): never {
  const missing = subgraphs.flatMap(({ operators }) =>
    operators.filter((each) => !findOperator(each)),
  );
  const names = new Set(
    missing.map(({ name, isCustom }) => (isCustom ? `${name} (custom)` : name)),
  );
  const message = `This TFLite model has operators that are not supported: ${[...names].sort().join(', ')}`;
  const isLacking = core().isLite && missing.some(({ name }) => name.startsWith('Flex'));
  throw new OpError(
    'UNIMPLEMENTED',
    isLacking ? `${message}. ${notInLite('What Flex needs')}` : message,
  );
}
