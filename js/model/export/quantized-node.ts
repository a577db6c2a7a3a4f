// Adds the public ops that stand for one quantized node. Levels are float32 between them.

import type { DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import type { PlainValue } from '../../base/plain-value.js';
import type { AttrValue, NodeDef } from '../../generated/messages.js';
import { fromAttrValue } from '../../proto/attr-value.js';
import { opDef } from '../../registry/op-signature.js';
import { attrOf, isControl, plainConstantNode } from '../node-defs.js';
import type { NodeList } from './node-list.js';

/** The name of a float32 tensor, or the elements of a constant. */
type Operand = string | number | readonly number[];

const LEVELS: Partial<Record<DType, [least: number, greatest: number]>> = {
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32768, 32767],
};

export const typeAttr = (dtype: DType) => attrOf('type', dtype);

export class QuantizedNode {
  readonly inputs: readonly string[];

  constructor(
    private readonly list: NodeList,
    private readonly node: NodeDef,
  ) {
    this.inputs = node.input.filter((input) => !isControl(input));
    if (this.inputs.length !== opDef(node.op).inputArg.length) {
      throw invalidArgument(`Node '${node.name}' (${node.op}) has the wrong number of inputs`);
    }
  }

  /** The node's own, or else the op's default. */
  stored(name: string): AttrValue {
    const { node } = this;
    const value =
      node.attr[name] ?? opDef(node.op).attr.find((each) => each.name === name)?.defaultValue;
    if (value) return value;
    throw invalidArgument(`Node '${node.name}' (${node.op}) has no attribute '${name}'`);
  }

  attr<T = number>(name: string): T {
    return fromAttrValue(this.stored(name)) as T;
  }

  /** Some of its attributes, for another op that has them too. */
  shared(...names: string[]): Record<string, AttrValue> {
    return Object.fromEntries(names.map((name) => [name, this.stored(name)]));
  }

  constant(value: Operand, dtype: DType = 'float32'): string {
    if (typeof value === 'string') return value;
    const name = `${this.node.name}/Const`;
    return this.list.addNode(plainConstantNode(name, value as PlainValue, dtype));
  }

  add(op: string, inputs: readonly Operand[], attr: Record<string, AttrValue>): string {
    const names = inputs.map((each) => this.constant(each));
    return this.list.add(`${this.node.name}/${op}`, op, names, attr);
  }

  /** An op whose `T` is float32, unless `attr` says otherwise. */
  emit(op: string, inputs: readonly Operand[], attr: Record<string, AttrValue> = {}): string {
    return this.add(op, inputs, { T: typeAttr('float32'), ...attr });
  }

  /** One of float32 and a constant list of axes or sizes. */
  along(op: string, x: string, ints: number[], attr?: Record<string, AttrValue>): string {
    return this.emit(op, [x, this.constant(ints, 'int32')], attr);
  }

  reduce(op: string, x: string, axes: number[]): string {
    return this.along(op, x, axes, { keep_dims: attrOf('bool', true) });
  }

  cast(x: string, from: DType, to: DType = 'float32'): string {
    return this.add('Cast', [x], { SrcT: typeAttr(from), DstT: typeAttr(to) });
  }

  /** The levels of an input of the dtype `T`, less a zero point. */
  centered(index: number, zeroPoint: Operand): string {
    const levels = this.cast(this.inputs[index], this.attr<DType>('T'));
    return zeroPoint === 0 ? levels : this.emit('Sub', [levels, zeroPoint]);
  }

  clip(x: string, least: number, greatest: number): string {
    return this.emit('Minimum', [this.emit('Maximum', [x, least]), greatest]);
  }

  /** The levels of the dtype `T` that are nearest to so many steps from the zero point. */
  toLevels(steps: string, zeroPoint: number, least = -Infinity, greatest = Infinity): string {
    const dtype = this.attr<DType>('T');
    const [lowest, highest] = LEVELS[dtype] ?? [];
    if (lowest === undefined || highest === undefined) {
      throw invalidArgument(`Node '${this.node.name}' (${this.node.op}) cannot give ${dtype}`);
    }
    const levels = this.emit('AddV2', [this.emit('Round', [steps]), zeroPoint]);
    const clipped = this.clip(levels, Math.max(least, lowest), Math.min(greatest, highest));
    return this.cast(clipped, 'float32', dtype);
  }

  /** `toLevels` by the attributes that describe the output. */
  toOutput(steps: string, zeroPoint = this.attr('output_zero_point')): string {
    return this.toLevels(steps, zeroPoint, this.attr('output_min'), this.attr('output_max'));
  }

  /** Has the node pass `result` on, under its own name and after its control inputs. */
  finish(result: string): void {
    const { typeAttr: name } = opDef(this.node.op).outputArg[0];
    const T = name ? this.stored(name) : typeAttr('float32');
    this.list.replace(this.node, 'Identity', [result, ...this.node.input.filter(isControl)], { T });
  }
}
