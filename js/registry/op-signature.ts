// The registry's OpDefs, and what dispatch needs to know of each.

import { failInLite } from '../wasm/editions/edition.js';
import { core } from '../wasm/module.js';
import { Reply, request } from '../wasm/wire.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import type { ArgDef, AttrDef } from './op-def-fields.js';
import { OpDef } from './op-def.js';

/** The core's record of an op with its attributes. */
export interface CallSite {
  readonly address: number;
  readonly isCached: boolean;
}

/** The attribute that gives a list's length, or `''` if the arg is one tensor. */
export function lengthAttrOf(arg: ArgDef): string {
  return arg.numberAttr || arg.typeListAttr;
}

export class Signature {
  readonly name: string;
  readonly numListInputs: number;
  /** For calls that give no attributes. */
  plainCallSite: CallSite | undefined;
  /** How errors refer to each input. */
  readonly inputLabels: string[];
  readonly #attrs: Map<string, AttrDef>;

  constructor(readonly def: OpDef) {
    this.name = def.name;
    this.numListInputs = def.inputArg.filter(lengthAttrOf).length;
    this.inputLabels = def.inputArg.map((arg) => `Input '${arg.name}' of ${def.name}`);
    this.#attrs = new Map(def.attr.map((attr) => [attr.name, attr]));
  }

  /** Throws if the op has no such attribute. */
  attr(name: string): AttrDef {
    const attr = this.#attrs.get(name);
    if (attr) return attr;
    const known = [...this.def.inputArg, ...this.def.attr].map((each) => each.name).join(', ');
    throw invalidArgument(`${this.name} has no argument '${name}'; it has ${known || 'none'}`);
  }

  /** For each tensor among the inputs, the name of its arg. */
  inputNames(inputs: readonly unknown[]): string[] {
    return this.def.inputArg.flatMap((arg, index) =>
      lengthAttrOf(arg) ? (inputs[index] as unknown[]).map(() => arg.name) : arg.name,
    );
  }

  /** How many tensors an output stands for, in a call that the core has accepted. */
  outputLength(
    arg: ArgDef,
    inputs: readonly unknown[],
    attrs: Readonly<Record<string, unknown>>,
  ): number {
    const attr = lengthAttrOf(arg);
    if (!attr) return 1;
    const source = this.def.inputArg.findIndex((input) => lengthAttrOf(input) === attr);
    const value = inputs[source] ?? attrs[attr] ?? this.attr(attr).defaultValue;
    return Array.isArray(value) ? value.length : Number(value);
  }
}

const signatures = new Map<string, Signature>();

export function findSignature(name: string): Signature | undefined {
  let signature = signatures.get(name);
  if (signature) return signature;
  request().text(name);
  const encoded = new Reply(core()._tl_find_op()).bytes();
  if (encoded.length === 0) return undefined;
  signatures.set(name, (signature = new Signature(OpDef.parseFrom(encoded))));
  return signature;
}

/** Throws NOT_FOUND. */
export function signatureOf(name: string): Signature {
  const signature = typeof name === 'string' ? findSignature(name) : undefined;
  if (signature) return signature;
  // Lite has the signatures of its own ops only.
  if (typeof name === 'string' && core().isLite) failInLite(`The op ${name}`);
  throw new OpError('NOT_FOUND', `There is no op named ${describeValue(name)}`);
}

/** Drops what was read of an op whose definition has been replaced. */
export function forgetSignature(name: string): void {
  signatures.delete(name);
}

/**
 * The signature of a registered op.
 *
 * @example
 * tl.opDef('Gather').inputArg.map((arg) => arg.name); // ['params', 'indices']
 */
export function opDef(name: string): OpDef {
  return signatureOf(name).def;
}

/** The names of the ops that can be run, sorted. */
export function listOps(): string[] {
  const reply = new Reply(core()._tl_list_ops());
  return reply.list(() => reply.text());
}
