// Gathers. A table of weights stays as the file has it, and only the rows that are taken are widened.

import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call, Operators } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { dequantize, dequantizeBlocks, real } from './levels.js';
import { cast, gather, op } from './nodes.js';
import { signedWeights } from './weights.js';

type Take = (all: Tensor) => Tensor;

/** `take` of the numbers that `table` stands for. `takesRows` if it only indexes the first axis. */
function takeReals(table: Value, levels: Tensor, take: Take, takesRows: boolean): Tensor {
  const { quantization } = table.declared;
  if (table.blocks) return takesRows ? dequantizeBlocks(table, take) : take(real(table));
  if (!quantization) return cast(take(levels), 'float32');
  const { scales, zeroPoints, axis } = quantization;
  if (scales.length === 1) return dequantize(take(levels), quantization);
  if (takesRows && axis > 0)
    return dequantize(take(levels), { ...quantization, axis: axis - table.dims.length });
  if (!takesRows) return take(dequantize(levels, quantization));
  const column = table.dims.map((size, index) => (index ? 1 : size));
  const byRow = (values: number[]) => take(runOp('Reshape', [values, column], { T: 'float32' }));
  const rows = cast(take(levels), 'float32');
  return op(
    'Mul',
    zeroPoints.some(Boolean) ? op('Sub', rows, byRow(zeroPoints)) : rows,
    byRow(scales),
  );
}

function takeFrom(table: Value, call: Call, take: Take, takesRows: boolean): Tensor {
  const narrow = table.origin?.operator.name === 'DEQUANTIZE' && table.origin.inputs[0];
  if (narrow && narrow.constant) return takeReals(narrow, narrow.tensor, take, takesRows);
  if (table.dtype === call.output().dtype) return take(table.tensor);
  return takeReals(table, signedWeights(table), take, takesRows);
}

export const LOOKUPS: Operators = {
  EMBEDDING_LOOKUP: (call) =>
    takeFrom(call.input(1), call, (all) => gather(all, call.tensor(0)), true),
  GATHER(call) {
    const { axis, batchDims } = call.options({ axis: 'i32', batchDims: 'i32' });
    const take: Take = (all) =>
      runOp('GatherV2', [all, call.tensor(1), axis], { batch_dims: batchDims });
    return takeFrom(call.input(0), call, take, axis === 0);
  },
  GATHER_ND: (call) =>
    takeFrom(call.input(0), call, (all) => op('GatherNd', all, call.tensor(1)), false),
};
