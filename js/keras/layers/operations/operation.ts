// What the layers that stand for ops have in common.

import { Layer, type Call, type CallOptions } from '../../engine/layer.js';
import type { Arguments } from './definition.js';

/** A layer whose call has any arguments, which may be constants as a file has them. */
export abstract class OpLayer extends Layer {
  override get takes(): 'any' {
    return 'any';
  }

  override get castsInputs(): boolean {
    return false;
  }

  /** An op's `mask` is an argument like any other, and not the one that comes with its inputs. */
  override invoke(inputs: unknown, { mask, ...options }: CallOptions = {}): unknown {
    return super.invoke(inputs, mask === undefined ? options : { ...options, ownMask: mask });
  }

  override storedCall(inputs: unknown, { ownMask, ...options }: CallOptions) {
    return super.storedCall(inputs, { ...options, mask: ownMask as CallOptions['mask'] });
  }

  protected argumentsOf(inputs: unknown, call: Partial<Call>): Arguments {
    const { training: _, mask: __, name: ___, ownMask, ...options } = call;
    return { [this.parameters[0]]: inputs, ...options, ...(ownMask ? { mask: ownMask } : {}) };
  }
}
