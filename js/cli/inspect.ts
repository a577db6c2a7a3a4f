// `tensorloom inspect`: what a model holds, and whether it can run.

import { checked } from '../wasm/module.js';
import { request } from '../values/wire.js';
import { listOps, OpError, type Model, type Operation, type SignatureTensor } from '../index.js';
import { ModelCall } from '../model/model-call.js';
import { allNodes } from '../model/node-defs.js';
import { describeTensor } from '../model/signature.js';
import { countElements } from '../base/shape.js';
import { openModel, type Command } from './command.js';
import { countOf, print, printJson, section, shapeText, table } from './terminal.js';

const OPTIONS = {
  node: { type: 'string', short: 'n', value: 'NAME', help: 'Describe only this node' },
} as const;

/** Plans a run of the signature, and returns why that was refused, if it was. */
function obstacleTo({ loaded }: Model, signature: string): string | null {
  try {
    const keys = Object.keys(loaded.signatures[signature].inputs);
    const { fed, fetched } = new ModelCall(loaded, keys, { signature });
    request().tensors(fed).tensors(fetched).operations([]);
    checked(loaded.session.native.prepare()).delete();
    return null;
  } catch (error) {
    if (error === loaded.missing?.error) return 'The weights are missing';
    if (error instanceof OpError) return error.message;
    throw error;
  }
}

function summarize(model: Model) {
  const graphDef = model.loaded.file.toMessage();
  const nodes = allNodes(graphDef);
  const counts = new Map<string, number>();
  for (const { op } of nodes) counts.set(op, (counts.get(op) ?? 0) + 1);
  const functions = graphDef.library?.function.map(({ signature }) => signature?.name) ?? [];
  const callable = new Set([...listOps(), ...functions]);
  const signatures = Object.entries(model.signatures).map(
    ([name, signature]) => [name, { ...signature, error: obstacleTo(model, name) }] as const,
  );
  return {
    // Its own message goes on to name the option that was used here.
    missingWeights: (model.missingWeights?.cause as Error | undefined)?.message ?? null,
    numNodes: nodes.length,
    numFunctions: functions.length,
    signatures: Object.fromEntries(signatures),
    variables: model.variables.map(({ name, dtype, shape }) => ({ name, dtype, shape })),
    ops: Object.fromEntries([...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1))),
    unsupportedOps: [...counts.keys()].filter((op) => !callable.has(op)).sort(),
  };
}

function tensorCells({ name, dtype, shape }: SignatureTensor): string[] {
  return [name, dtype, shapeText(shape)];
}

function summaryLines(summary: ReturnType<typeof summarize>): string[] {
  const { missingWeights, numNodes, numFunctions, signatures, variables, ops, unsupportedOps } =
    summary;
  const portRows = (side: string, ports: Record<string, SignatureTensor>) =>
    Object.entries(ports).map(([key, { name, dtype, shape, quantization }]) => [
      side,
      key,
      dtype,
      shapeText(shape),
      name === key ? '' : name,
      ...(quantization
        ? [`scale ${quantization.scale}, zero point ${quantization.zeroPoint}`]
        : []),
    ]);
  const numElements = variables.reduce(
    (sum, { shape }) => sum + countElements((shape ?? [0]).map(Number)),
    0,
  );
  const runsAll = Object.values(signatures).every(({ error }) => !error);
  return [
    `${countOf(numNodes, 'node')}, ${countOf(numFunctions, 'function')}, ` +
      countOf(variables.length, 'variable'),
    ...(missingWeights ? [`The weights are missing: ${missingWeights}`] : []),
    ...Object.entries(signatures).flatMap(([name, { inputs, outputs, error }]) =>
      section(`Signature ${name}`, [
        ...table([...portRows('input', inputs), ...portRows('output', outputs)]),
        ...(error ? [`Cannot run: ${error}`] : []),
      ]),
    ),
    ...section(`Variables (${countOf(numElements, 'element')})`, table(variables.map(tensorCells))),
    ...section(
      'Ops',
      table(
        Object.entries(ops).map(([op, count]) => [count, op]),
        1,
      ),
    ),
    ...section(`Unsupported ops${runsAll ? ' (no signature needs them)' : ''}`, unsupportedOps),
  ];
}

function describeNode(node: Operation) {
  const consumers = new Set(node.outputs.flatMap((output) => output.consumers()));
  return {
    name: node.name,
    op: node.type,
    inputs: node.inputs.map(describeTensor),
    controlInputs: node.controlInputs.map(({ name }) => name),
    outputs: node.outputs.map(describeTensor),
    consumers: [...consumers].map(({ name }) => name),
    nodeDef: String(node),
  };
}

// A constant's elements are all on one line, which may be megabytes long.
const MAX_LINE_LENGTH = 200;
const clip = (line: string) =>
  line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line;

function nodeLines(node: ReturnType<typeof describeNode>): string[] {
  return [
    `${node.name} (${node.op})`,
    ...section('Inputs', table(node.inputs.map(tensorCells))),
    ...section('Runs after', node.controlInputs),
    ...section('Outputs', table(node.outputs.map(tensorCells))),
    ...section('Used by', node.consumers),
    ...section('NodeDef', node.nodeDef.trimEnd().split('\n').map(clip)),
  ];
}

export const inspect: Command<typeof OPTIONS> = {
  summary: "List a model's signatures, variables and ops, and what is unsupported",
  options: OPTIONS,
  examples: ['tensorloom inspect saved_model', 'tensorloom inspect frozen.pb --node conv1/Conv2D'],
  async execute(source, values) {
    using model = await openModel(source, values, { requireWeights: false });
    if (values.node === undefined) {
      const summary = summarize(model);
      return values.json ? printJson(summary) : print(summaryLines(summary));
    }
    const { openedCalls, session } = model.loaded;
    const { graph } = openedCalls.sessionFor(session, [values.node]);
    const node = describeNode(graph.operation(values.node.replace(/:\d+$/, '')));
    return values.json ? printJson(node) : print(nodeLines(node));
  },
};
