import { describeValue, invalidArgument } from '../../../../base/errors.js';
import { asString, toHashBucketFast } from '../../../../ops/strings.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { isFloat } from '../../../engine/policy.js';
import { asDType } from '../../precision.js';

/** One or two integers, which choose SipHash in place of FarmHash. */
export type Salt = number | bigint | readonly (number | bigint)[] | null;

/** The bucket of each element's text, as int64. Floats are truncated first. */
export function hashToBuckets(x: Tensor, numBuckets: number, salt: Salt): Tensor {
  const text = x.dtype === 'string' ? x : asString(isFloat(x.dtype) ? asDType(x, 'int64') : x);
  if (salt === null) return toHashBucketFast(text, numBuckets);
  const key = Array.isArray(salt) ? salt : [salt, salt];
  if (
    key.length !== 2 ||
    !key.every((part) => typeof part === 'bigint' || Number.isInteger(part))
  ) {
    throw invalidArgument(`salt must be one or two integers, but is ${describeValue(salt)}`);
  }
  return runOp('StringToHashBucketStrong', [text], { num_buckets: numBuckets, key });
}
