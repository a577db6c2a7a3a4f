// An op with its attributes is encoded for the core once, and from then on passed as one number.

import { isMessage } from '@bufbuild/protobuf';

import { checked, core } from '../wasm/module.js';
import { request } from './wire.js';
import type { CallSite, Signature } from '../registry/op-signature.js';
import { toTensor, type Operand } from './operand.js';
import { toAttrValue, type PlainAttr } from '../proto/attr-value.js';
import { encodeMessage } from '../proto/codec.js';
import { Tensor } from './tensor.js';
import type { TypedArray } from '../base/typed-arrays.js';

/** Attributes by TensorFlow's names. One that is `undefined` is left out. */
export type OpAttrs = Readonly<Record<string, PlainAttr | TypedArray | Operand | undefined>>;

const MAX_CACHED_SITES = 4096;
// Longer lists are data rather than settings, and are unlikely to come again.
const MAX_CACHED_LIST_LENGTH = 64;

const cache = new Map<string, CallSite>();

/** Text that no other value has, or `undefined` if the value is not worth caching. */
function keyOf(value: unknown, depth = 0): string | undefined {
  if (typeof value === 'string') return value.length > 256 ? undefined : `${value.length}"${value}`;
  if (typeof value === 'number') return Object.is(value, -0) ? '-0' : `${value}`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'boolean' || value === null) return `${value}`;
  if (!Array.isArray(value) || value.length > MAX_CACHED_LIST_LENGTH || depth > 1) return undefined;
  let key = '[';
  for (const item of value) {
    const itemKey = keyOf(item, depth + 1);
    if (itemKey === undefined) return undefined;
    key += `${itemKey},`;
  }
  return `${key}]`;
}

function cacheKey(op: string, attrs: OpAttrs): string | undefined {
  let key = op;
  for (const name in attrs) {
    if (attrs[name] === undefined) continue;
    const valueKey = keyOf(attrs[name]);
    if (valueKey === undefined) return undefined;
    key += ` ${name}=${valueKey}`;
  }
  return key;
}

// No OpDef lists an attribute that starts with `_`, and TensorFlow passes over them.
const isInternalFlag = (name: string, value: unknown) => name.startsWith('_') && value === true;

function createCallSite(signature: Signature, attrs: OpAttrs, isCached: boolean): CallSite {
  const encoded: [name: string, value: Tensor | Uint8Array][] = [];
  try {
    for (const [name, value] of Object.entries(attrs)) {
      if (value === undefined) continue;
      const type = isInternalFlag(name, value) ? 'bool' : signature.attr(name).type;
      const what = `Attribute '${name}' of ${signature.name}`;
      if (type === 'tensor' && !isMessage(value)) {
        encoded.push([name, toTensor(value as Operand, undefined, what)]);
      } else {
        encoded.push([name, encodeMessage('AttrValue', toAttrValue(value, type, what))]);
      }
    }
    const writer = request().text(signature.name).number(encoded.length);
    for (const [name, value] of encoded) {
      if (value instanceof Tensor) writer.text(name).tensor(value);
      else writer.text(name).tensor(null).bytes(value);
    }
    return { address: checked(core()._tl_new_call_site()) >>> 0, isCached };
  } finally {
    for (const [name, value] of encoded) {
      if (value instanceof Tensor && value !== attrs[name]) value.dispose();
    }
  }
}

/** The site for one call, to be used at once and then passed to `releaseIfUncached`. */
export function acquireCallSite(signature: Signature, attrs: OpAttrs | undefined): CallSite {
  const key = attrs ? cacheKey(signature.name, attrs) : signature.name;
  if (key === signature.name) {
    return (signature.plainCallSite ??= createCallSite(signature, {}, true));
  }
  if (key === undefined) return createCallSite(signature, attrs!, false);
  let site = cache.get(key);
  if (site) return site;
  if (cache.size >= MAX_CACHED_SITES) {
    for (const { address } of cache.values()) core()._tl_release_call_site(address);
    cache.clear();
  }
  cache.set(key, (site = createCallSite(signature, attrs!, true)));
  return site;
}

export function releaseIfUncached(site: CallSite): void {
  if (!site.isCached) core()._tl_release_call_site(site.address);
}
