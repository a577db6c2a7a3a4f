// What the layers that stand for ops have in common.

import type { Tensor } from '../../../values/tensor.js';
import { Layer, type Call, type CallOptions, type LayerOptions } from '../../engine/layer.js';
import type { Nested } from '../../engine/nested.js';
import { evaluate, namesOf, type Arguments, type Definition } from './definition.js';
import { decode } from './values.js';

/** A layer whose call has any arguments, among them constants as a file has them. */
export abstract class OpLayer<Op extends Definition = Definition> extends Layer {
  constructor(
    readonly op: Op,
    /** The arguments that every call has. */
    readonly settings: Arguments,
    options: LayerOptions,
  ) {
    super(options);
  }

  override get takes(): 'any' {
    return 'any';
  }

  override get castsInputs(): boolean {
    return false;
  }

  override get isOperation(): boolean {
    return true;
  }

  /** Versions of Keras differ on which of them belong to the call. */
  override get parameters(): readonly string[] {
    return namesOf(this.op);
  }

  override nameArguments(rest: readonly unknown[], options: CallOptions): CallOptions {
    const takesMany = this.op.inputs[0].kind === 'rest';
    return takesMany ? { ...options, furtherInputs: rest } : super.nameArguments(rest, options);
  }

  /** An op's `mask` is an argument like any other, and not the one that comes with its inputs. */
  override invoke(inputs: unknown, { mask, ...options }: CallOptions = {}): unknown {
    return super.invoke(inputs, mask === undefined ? options : { ...options, ownMask: mask });
  }

  call(inputs: Nested<Tensor>, call: Call): Nested<Tensor> {
    return evaluate(this.op, decode(this.argumentsOf(inputs, call)) as Arguments);
  }

  /** All of a call's arguments by name, with its constants still as a file has them. */
  argumentsOf(inputs: unknown, call: CallOptions): Arguments {
    const { training: _, mask: __, name: ___, ownMask, furtherInputs, ...options } = call;
    return {
      ...this.settings,
      [this.parameters[0]]: furtherInputs ? [inputs, ...(furtherInputs as unknown[])] : inputs,
      ...options,
      ...(ownMask !== undefined && { mask: ownMask }),
    };
  }
}
