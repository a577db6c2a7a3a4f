// What the core knows of each op. This loads the sources, because none of it is public API.

import { fileURLToPath } from 'node:url';

import { acquireCallSite, releaseIfUncached, type OpAttrs } from '../../../js/values/call-site.js';
import { core } from '../../../js/wasm/module.js';
import { Reply } from '../../../js/wasm/wire.js';
import { isDType, type DType } from '../../../js/base/dtype.js';
import { init, listOps, opDef, type OpDef } from '../../../js/index.js';
import { signatureOf } from '../../../js/registry/op-signature.js';
import { Backend } from '../../../js/webgpu/backend.js';

// prettier-ignore
export const DTYPES: DType[] = [
  'float16', 'bfloat16', 'float32', 'float64', 'int8', 'int16', 'int32', 'int64', 'uint8', 'uint16',
  'uint32', 'uint64', 'complex64', 'complex128', 'bool', 'string',
];

export interface OpTraits {
  name: string;
  hasShapeFunction: boolean;
  /** `'stops'` if the op is declared to have none, and `'missing'` if asking for it is an error. */
  gradient: 'yes' | 'stops' | 'missing';
  /** Of the op's data, as opposed to its indices and sizes. */
  dtypes: DType[];
  gpuDTypes: DType[];
}

type Attr = OpDef['attr'][number];

const isType = ({ type }: Attr) => type === 'type' || type === 'list(type)';
const allowedBy = ({ allowedValues }: Attr) =>
  DTYPES.filter((dtype) => !allowedValues?.length || allowedValues.includes(dtype));
const isForIndices = (attr: Attr) => allowedBy(attr).every((dtype) => /int(16|32|64)/.test(dtype));

function dataAttrOf({ attr }: OpDef): Attr | undefined {
  const types = attr.filter(isType);
  return types.find(({ name }) => name === 'T') ?? types.find((each) => !isForIndices(each));
}

function fixedDTypesOf({ inputArg, outputArg }: OpDef): DType[] {
  const first = [...inputArg, ...outputArg].find(({ type }) => isDType(type));
  return DTYPES.filter((dtype) => dtype === first?.type);
}

/** The defaults, the shortest lists, and plain types, with `dtype` for the data. */
function typicalAttrs(def: OpDef, dtype: DType): OpAttrs {
  const valueOf = (attr: Attr) => {
    if (attr.name !== dataAttrOf(def)?.name && attr.defaultValue !== undefined) {
      return attr.defaultValue;
    }
    if (!isType(attr)) return attr.type === 'int' ? 2 : undefined;
    const others = allowedBy(attr);
    const other = [...(['int32', 'float32'] as const), ...others].find((t) => others.includes(t));
    const type = attr.name === dataAttrOf(def)?.name ? dtype : other;
    return attr.type === 'type' ? type : [type];
  };
  const simple = def.attr.filter(({ type }) => !/tensor|func|shape/.test(type));
  return Object.fromEntries(simple.map((attr) => [attr.name, valueOf(attr)])) as OpAttrs;
}

function ask(name: string, dtype: DType) {
  const site = acquireCallSite(signatureOf(name), typicalAttrs(opDef(name), dtype));
  const reply = new Reply(core()._tl_op_traits(site.address));
  const [shape, gradient, differentiable, gpu] = [0, 1, 2, 3].map(() => reply.number() === 1);
  releaseIfUncached(site);
  return { shape, gradient, differentiable, gpu };
}

function traitsOf(name: string): OpTraits {
  const dataAttr = dataAttrOf(opDef(name));
  const dtypes = dataAttr ? allowedBy(dataAttr) : fixedDTypesOf(opDef(name));
  const { shape, gradient, differentiable } = ask(name, dtypes[0] ?? 'float32');
  return {
    name,
    hasShapeFunction: shape,
    gradient: gradient ? 'yes' : differentiable ? 'missing' : 'stops',
    dtypes,
    gpuDTypes: dtypes.filter((dtype) => ask(name, dtype).gpu),
  };
}

export async function readOpTraits(): Promise<OpTraits[]> {
  await init({ wasmUrl: fileURLToPath(new URL('../../../dist/tensorloom.wasm', import.meta.url)) });
  // Which shaders there are can be asked without a device.
  core().host.gpu = new Backend();
  core()._tl_reset_gpu();
  return listOps().map(traitsOf);
}
