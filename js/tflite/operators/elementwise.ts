// Operators that work on each element, or on each pair of them.

import { gelu } from '../../ops/activations.js';
import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { activationOf, outputAttrs } from './activation.js';
import {
  areBytes,
  levelAttrs,
  mapElements,
  onReals,
  quantize,
  real,
  requantize,
} from './levels.js';
import { cast, clamp, op } from './nodes.js';

const unary =
  (compute: string | ((x: Tensor, call: Call) => Tensor)): Lower =>
  (call) =>
    mapElements(call.input(0), call.output(), (x) =>
      typeof compute === 'string' ? op(compute, x) : compute(x, call),
    );

const binary = (type: string) => onReals((_, ...operands) => op(type, ...operands));

/** One that takes levels as they are. */
const plain =
  (type: string): Lower =>
  (call) =>
    op(type, ...call.tensors);

const arithmetic =
  (operation: 'Add' | 'Sub' | 'Mul' | 'Div'): Lower =>
  (call) => {
    const activation = activationOf(call.options({ activation: 'u8' }).activation);
    const [x, y, output] = [call.input(0), call.input(1), call.output()];
    if (operation !== 'Div' && activation.range && areBytes(x.declared, y.declared, output)) {
      return runOp('_Int8Binary', [x.tensor, y.tensor], {
        operation,
        ...levelAttrs('x', x.declared),
        ...levelAttrs('y', y.declared),
        ...outputAttrs(output, activation),
      });
    }
    const [left, right] = [real(x), real(y)];
    const division = left.dtype.includes('int') ? 'TruncateDiv' : 'RealDiv';
    const type = { Add: 'AddV2', Sub: 'Sub', Mul: 'Mul', Div: division }[operation];
    const isLogical = type === 'Mul' && left.dtype === 'bool';
    return quantize(activation.apply(op(isLogical ? 'LogicalAnd' : type, left, right)), output);
  };

/** Half-precision weights are widened as they are read. */
function dequantize(call: Call) {
  const x = call.input(0);
  if (x.declared.quantization || x.blocks) return real(x);
  const widen = (narrow: Tensor) => cast(narrow, 'float32');
  const isFolded = x.constant && call.output().dtype === 'float32';
  return isFolded
    ? call.program.constants.derived([x.constant], 'widened', widen, x.dims)
    : widen(x.tensor);
}

function fakeQuant(x: Tensor, call: Call): Tensor {
  const fields = { min: 'f32', max: 'f32', num_bits: 'i32', narrow_range: 'bool' } as const;
  return runOp('FakeQuantWithMinMaxArgs', [x], call.options(fields));
}

const ofComplex =
  (type: string): Lower =>
  (call) =>
    runOp(type, call.tensors, { Tout: call.output().dtype });

export const ELEMENTWISE: Operators = {
  ABS: unary('Abs'),
  CEIL: unary('Ceil'),
  COS: unary('Cos'),
  ELU: unary('Elu'),
  EXP: unary('Exp'),
  FAKE_QUANT: unary(fakeQuant),
  FLOOR: unary('Floor'),
  GELU: unary((x, call) => gelu(x, call.options({ approximate: 'bool' }))),
  HARD_SWISH: unary((x) => op('Mul', op('Mul', x, op('Relu6', op('AddV2', x, 3))), 1 / 6)),
  LEAKY_RELU: unary((x, call) => runOp('LeakyRelu', [x], call.options({ alpha: 'f32' }))),
  LOG: unary('Log'),
  LOGICAL_NOT: unary('LogicalNot'),
  LOGISTIC: unary('Sigmoid'),
  NEG: unary('Neg'),
  RELU: unary('Relu'),
  RELU6: unary('Relu6'),
  RELU_0_TO_1: unary((x) => clamp(x, 0, 1)),
  RELU_N1_TO_1: unary((x) => clamp(x, -1, 1)),
  ROUND: unary('Round'),
  RSQRT: unary('Rsqrt'),
  SIGN: unary('Sign'),
  SIN: unary('Sin'),
  SQRT: unary('Sqrt'),
  SQUARE: unary('Square'),
  TANH: unary('Tanh'),

  ADD: arithmetic('Add'),
  SUB: arithmetic('Sub'),
  MUL: arithmetic('Mul'),
  DIV: arithmetic('Div'),
  ADD_N: onReals((_, ...terms) => op('AddN', terms)),
  ATAN2: binary('Atan2'),
  FLOOR_DIV: binary('FloorDiv'),
  FLOOR_MOD: binary('FloorMod'),
  POW: binary('Pow'),
  PRELU: binary('Prelu'),
  SQUARED_DIFFERENCE: binary('SquaredDifference'),
  MAXIMUM: plain('Maximum'),
  MINIMUM: plain('Minimum'),
  LOGICAL_AND: plain('LogicalAnd'),
  LOGICAL_OR: plain('LogicalOr'),
  BITWISE_XOR: plain('BitwiseXor'),
  RIGHT_SHIFT: plain('RightShift'),

  QUANTIZE: (call) => requantize(call.input(0), call.output()),
  DEQUANTIZE: dequantize,
  CAST: (call) => cast(call.tensor(0), call.output().dtype),
  BITCAST: (call) => runOp('Bitcast', call.tensors, { type: call.output().dtype }),
  BUCKETIZE: (call) => runOp('Bucketize', call.tensors, call.options({ boundaries: 'f32[]' })),
  COMPLEX_ABS: ofComplex('ComplexAbs'),
  IMAG: ofComplex('Imag'),
  REAL: ofComplex('Real'),
  RFFT2D: plain('RFFT2D'),
};
