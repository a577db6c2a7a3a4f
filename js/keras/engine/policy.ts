// Keras's dtype policies: what a layer computes in, and what it keeps its weights in.

import { isDType, type DType } from '../../base/dtype.js';
import { describeValue, invalidArgument } from '../../base/errors.js';
import { isSerialized } from './config.js';

export type PolicyName = DType | 'mixed_float16' | 'mixed_bfloat16';

export interface Policy {
  readonly name: PolicyName;
  readonly computeDType: DType;
  readonly variableDType: DType;
}

/** `given` is a name, or a policy as a file has it. */
export function policyOf(given: unknown): Policy {
  const name = (isSerialized(given) ? given.config.name : given) as PolicyName;
  if (isDType(name)) return { name, computeDType: name, variableDType: name };
  if (name === 'mixed_float16' || name === 'mixed_bfloat16') {
    return { name, computeDType: name.slice('mixed_'.length) as DType, variableDType: 'float32' };
  }
  throw invalidArgument(`The dtype policy ${describeValue(name ?? given)} is not supported`);
}

export const isFloat = (dtype: DType) => dtype.includes('float');
