// Gives a layer the data that it learns from in `adapt`.

import type { DType } from '../../../base/dtype.js';
import { invalidArgument } from '../../../base/errors.js';
import type { PlainValue } from '../../../base/plain-value.js';
import { tensor } from '../../../ops/creation.js';
import { cast } from '../../../ops/math-functions.js';
import { eagerly } from '../../../values/lifetime.js';
import { isTracing, refuseTracing } from '../../../values/mode.js';
import { isTensorLike, toTensor, type Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';

/** All the samples as a tensor or an array, or any other iterable of batches. */
export type AdaptData = Operand | Iterable<Operand> | AsyncIterable<Operand>;

/** What `adapt` returns: a promise if the batches have to be waited for. */
export type Adapted<Data> = Data extends AsyncIterable<unknown> ? Promise<void> : void;

export interface Learner {
  /** That which batches are given in. */
  dtype: DType;
  /** `isWhole` says that the batch is all of the data. */
  add(batch: Tensor, isWhole: boolean): void;
  finish(): void;
}

function asBatch(value: Operand, dtype: DType): Tensor {
  if (!isTensorLike(value)) return tensor(value as PlainValue, { dtype });
  const batch = toTensor(value, dtype, 'The data');
  if (batch.dtype === dtype) return batch;
  if (batch.dtype !== 'string' && dtype !== 'string') return cast(batch, dtype);
  throw invalidArgument(`adapt() needs data of ${dtype}, but is given ${batch.dtype}`);
}

export function adaptTo<Data extends AdaptData>(data: Data, learner: Learner): Adapted<Data> {
  if (isTracing()) refuseTracing('Adapting a layer', 'Adapt it outside the function');
  let isEmpty = true;
  const add = (value: Operand, isWhole = false) =>
    eagerly(() => {
      const batch = asBatch(value, learner.dtype);
      if (batch.size === 0) return;
      isEmpty = false;
      learner.add(batch, isWhole);
    });
  const finish = () => {
    if (isEmpty) throw invalidArgument('adapt() is given no data');
    eagerly(() => learner.finish());
  };
  const isValue = Array.isArray(data) || ArrayBuffer.isView(data) || isTensorLike(data);
  const source: object = isValue || typeof data !== 'object' ? {} : Object(data);
  if (Symbol.asyncIterator in source) {
    const addAll = async () => {
      for await (const batch of source as AsyncIterable<Operand>) add(batch);
    };
    return addAll().then(finish) as Adapted<Data>;
  }
  if (Symbol.iterator in source) for (const batch of source as Iterable<Operand>) add(batch);
  else add(data as Operand, true);
  return finish() as Adapted<Data>;
}
