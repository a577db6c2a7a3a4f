// The wire of js/wasm/wire.ts, with tensors and nodes on it.

import { dtypeFromEnum } from '../base/dtype.js';
import { fromAttrValue, type PlainAttr } from '../proto/attr-value.js';
import { decodeMessage } from '../proto/codec.js';
import { core } from '../wasm/module.js';
import { claim, Reply as PlainReply, Request as PlainRequest } from '../wasm/wire.js';
import { graphAt } from './graph-addresses.js';
import type { Operation } from './operation.js';
import { beginCall } from './spill/usage.js';
import { NO_HANDLE, Tensor } from './tensor.js';
import { track } from './tidy-scope.js';

class Request extends PlainRequest {
  /** An eager or symbolic tensor, or no value. */
  tensor(tensor: Tensor | null): this {
    if (!tensor?.isSymbolic) return this.number(0).number(tensor ? tensor.handle : NO_HANDLE);
    const { op } = tensor;
    return this.number(op.graph.address).number(op.id).number(tensor.valueIndex);
  }

  tensors(tensors: readonly Tensor[]): this {
    this.number(tensors.length);
    for (const tensor of tensors) this.tensor(tensor);
    return this;
  }

  /** `tensors`, made quick for those that are known not to be symbolic. */
  eagerTensors(tensors: readonly Tensor[]): this {
    let at = claim(1 + 2 * tensors.length);
    core().HEAPF64[at++] = tensors.length;
    for (let i = 0; i < tensors.length; i++) {
      const { handle } = tensors[i];
      const words = core().HEAPF64;
      words[at++] = 0;
      words[at++] = handle;
    }
    return this;
  }

  /** The caller has checked that they belong to the graph in question. */
  operations(operations: readonly Operation[]): this {
    this.number(operations.length);
    for (const operation of operations) this.number(operation.id);
    return this;
  }
}

let onlyRequest: Request | undefined;

/** Starts the arguments of the very next call into the module. */
export function request(): Request {
  beginCall();
  return (onlyRequest ??= new Request()).restart();
}

/** A call's results, to be read before the next call that replies. Throws if the call failed. */
export class Reply extends PlainReply {
  /** A symbolic tensor, a new eager one that the innermost `tidy` tracks, or no value. */
  optionalTensor(): Tensor | null {
    const words = core().HEAPF64;
    const graph = words[this.next++];
    if (graph !== 0) return graphAt(graph).operationAt(this.number()).outputAt(this.number());
    const handle = words[this.next++] | 0;
    if (handle === NO_HANDLE) return null;
    const dtype = dtypeFromEnum(words[this.next++] | 0);
    return track(new Tensor(handle, dtype, this.shape() as number[]));
  }

  tensor(): Tensor {
    return this.optionalTensor()!;
  }

  tensors(): Tensor[] {
    const count = this.int();
    if (count === 1) return [this.tensor()];
    const tensors = new Array<Tensor>(count);
    for (let i = 0; i < tensors.length; i++) tensors[i] = this.tensor();
    return tensors;
  }

  attr(): PlainAttr | Tensor {
    const isTensor = this.number() !== 0;
    return isTensor ? this.tensor() : fromAttrValue(decodeMessage('AttrValue', this.bytes()));
  }
}
