// Lowers the subgraphs that can be run, and describes their inputs and outputs.

import type { Shape } from '../../base/shape.js';
import { nameMaker } from '../../base/unique-names.js';
import { DEFAULT_SIGNATURE, type SignatureTensor, type Signatures } from '../../model/signature.js';
import { runOp } from '../../values/dispatch.js';
import { controlDependencies } from '../../values/scopes.js';
import type { Tensor } from '../../values/tensor.js';
import { damaged } from '../file/flatbuffer.js';
import type { FileTensor, KeyedTensor, ModelFile, Subgraph } from '../file/model-file.js';
import type { Lowering } from './lowering.js';

type Ports = ReadonlyMap<FileTensor, Tensor>;

/** The graph does not know the sizes that come out of a loop, but the file may. */
function shapeOf({ shape: inferred }: Tensor, { shape, hasSureShape }: FileTensor): Shape {
  if (!hasSureShape || !shape || (inferred && inferred.length !== shape.length)) return inferred;
  return shape.map((size, axis) => inferred?.[axis] ?? size);
}

function describe(tensor: Tensor, declared: FileTensor): SignatureTensor {
  const described = { name: tensor.name, dtype: tensor.dtype, shape: shapeOf(tensor, declared) };
  const { quantization } = declared;
  if (quantization?.scales.length !== 1) return described;
  const [[scale], [zeroPoint]] = [quantization.scales, quantization.zeroPoints];
  return { ...described, quantization: { scale, zeroPoint } };
}

function addEntry(lowering: Lowering, subgraph: Subgraph): { inputs: Ports; outputs: Ports } {
  const frame = lowering.lower(subgraph, (name, index) => {
    const { dtype, shape } = subgraph.inputs[index];
    return runOp('Placeholder', [], { dtype, shape }, name);
  });
  const results = subgraph.outputs.map((declared) => frame.get(declared).tensor);
  const effects = lowering.state.takeEffects();
  // Fetching any output updates the state.
  const afterEffects = (tensor: Tensor, declared: FileTensor) =>
    effects.length === 0
      ? tensor
      : controlDependencies(effects, () =>
          runOp('Identity', [tensor], {}, `${frame.prefixOf(declared)}output`),
        );
  const outputs = new Map(
    subgraph.outputs.map((declared, index) => [declared, afterEffects(results[index], declared)]),
  );
  const inputs = new Map(subgraph.inputs.map((declared) => [declared, frame.get(declared).tensor]));
  return { inputs, outputs };
}

/** In the subgraph's order, under the signature's keys or else the tensors' own names. */
function arrange(tensors: FileTensor[], keyed: KeyedTensor[], ports: Ports) {
  const keys = new Map(tensors.map((tensor) => [tensor, [] as string[]]));
  for (const [key, tensor] of keyed) {
    if (!keys.has(tensor)) throw damaged(`a signature's '${key}' is not its subgraph's`);
    keys.get(tensor)!.push(key);
  }
  // Several keys may stand for one tensor, which the subgraph may list once or as often.
  const listed = tensors.map((each): KeyedTensor => [keys.get(each)!.shift() ?? each.name, each]);
  const others = [...keys].flatMap(([each, left]) => left.map((key): KeyedTensor => [key, each]));
  const entries = [...listed, ...others];
  const unique = nameMaker([]);
  const names = entries.map(([key]) => unique(key));
  // An object lists keys that are whole numbers first.
  const keepsOrder = Object.keys(Object.fromEntries(names.map((name) => [name, 0]))).every(
    (name, index) => name === names[index],
  );
  const keyFor = (name: string) => (keepsOrder || /\D/.test(name) ? name : unique(`${name}:0`));
  return Object.fromEntries(
    entries.map(([, tensor], i) => [keyFor(names[i]), describe(ports.get(tensor)!, tensor)]),
  );
}

/** `serving_default` is the main subgraph, unless the file says otherwise. */
export function addSignatures(
  { signatures, subgraphs }: ModelFile,
  lowering: Lowering,
): Signatures {
  const [main] = subgraphs;
  const ofMain = signatures.find(({ subgraph }) => subgraph === main);
  const implied = { subgraph: main, inputs: [], outputs: [], ...ofMain, key: DEFAULT_SIGNATURE };
  const hasDefault = signatures.some(({ key }) => key === DEFAULT_SIGNATURE);
  const entries = new Map<Subgraph, ReturnType<typeof addEntry>>();
  const all = (hasDefault ? signatures : [implied, ...signatures]).map((signature) => {
    const { subgraph } = signature;
    const entry = entries.get(subgraph) ?? addEntry(lowering, subgraph);
    entries.set(subgraph, entry);
    lowering.work.spend(subgraph.inputs.length + subgraph.outputs.length);
    const inputs = arrange(subgraph.inputs, signature.inputs, entry.inputs);
    const outputs = arrange(subgraph.outputs, signature.outputs, entry.outputs);
    return [signature.key, { inputs, outputs }];
  });
  return Object.fromEntries(all);
}
