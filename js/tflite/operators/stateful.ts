// Variables, tables and random numbers.

import { invalidArgument } from '../../base/errors.js';
import type { Shape } from '../../base/shape.js';
import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { dtypeOfCode, type FileTensor } from '../file/model-file.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { addEffect } from '../graph/state.js';
import { op, scalar } from './nodes.js';

function variableOf(call: Call, { dtype }: FileTensor, shape: Shape): Tensor {
  const { source } = call.input(0);
  if ('variable' in source) return call.program.state.variable(source.variable, dtype, shape);
  throw invalidArgument('Its first input must come from VAR_HANDLE');
}

const tableOptions = { id: 'i32', keys: 'u8', values: 'u8' } as const;

function openTable({ operator, program }: Pick<Call, 'operator' | 'program'>): Tensor {
  const { id, keys, values } = operator.options.read(tableOptions);
  return program.state.table(id, dtypeOfCode(keys), dtypeOfCode(values));
}

/** Constants go in when the model is loaded, as a TensorFlow model's do. */
function fillTable(call: Call): [] {
  const { program, inputs } = call;
  const { state } = program;
  const fill = (table: Tensor) =>
    addEffect('LookupTableImportV2', [table, call.tensor(1), call.tensor(2)]);
  const operator = call.input(0).origin?.operator;
  if (operator?.name === 'HASHTABLE' && inputs.slice(1).every(({ constant }) => constant))
    state.tableSetUp.push(state.atTop(() => fill(openTable({ operator, program }))));
  else state.inOrder(() => fill(call.tensor(0)));
  return [];
}

function find(call: Call): Tensor {
  const [table, keys, fallback] = [call.tensor(0), call.tensor(1), scalar(call.tensor(2))];
  return call.program.state.inOrder(() => op('LookupTableFindV2', table, keys, fallback));
}

const random =
  (type: string, dtypeAttr = 'dtype'): Lower =>
  (call) => {
    const seeds = call.options({ seed: 'i64', seed2: 'i64' });
    return runOp(type, call.tensors, { ...seeds, [dtypeAttr]: call.output().dtype });
  };

export const STATEFUL: Operators = {
  VAR_HANDLE(call) {
    const { container, name } = call.options({ container: 'text', name: 'text' });
    return { variable: container ? `${container}/${name}` : name };
  },
  READ_VARIABLE(call) {
    const output = call.output();
    return call.program.state.read(variableOf(call, output, output.shape), output.dtype);
  },
  ASSIGN_VARIABLE(call) {
    const { declared, tensor } = call.input(1);
    call.program.state.write(variableOf(call, declared, null), tensor);
    return [];
  },
  HASHTABLE: openTable,
  HASHTABLE_IMPORT: fillTable,
  HASHTABLE_FIND: find,
  HASHTABLE_SIZE(call) {
    const size = call.program.state.inOrder(() => op('LookupTableSizeV2', call.tensor(0)));
    return op('Reshape', size, [1]);
  },
  RANDOM_UNIFORM: random('RandomUniform'),
  RANDOM_STANDARD_NORMAL: random('RandomStandardNormal'),
  MULTINOMIAL: random('Multinomial', 'output_dtype'),
};
