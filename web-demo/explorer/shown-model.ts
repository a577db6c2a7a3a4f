// The part of a model that the explorer shows: one signature, or all the nodes.

import * as tl from 'tensorloom';

import { refer } from './graph/describe.js';
import { listLayers, resultsOfScopes, type LayerSummary } from './graph/layers.js';
import { nodesNeededFor, Outline, type Node } from './graph/outline.js';
import { ScopeTree } from './graph/scopes.js';
import type { Feed, Port } from './inputs/feed.js';
import { Inputs } from './inputs/prepare.js';
import { portOf, suggestFeed } from './inputs/suggest.js';
import { TAP } from './run/loop-tap.js';
import type { Source } from './samples.js';

export interface Focus {
  /** By default, the main one. */
  signature?: string;
  /** Also the nodes that the signature does not need. */
  everything?: boolean;
}

export interface Summary {
  signatures: string[];
  signature: string;
  inputs: { port: Port; suggested: Feed }[];
  nodes: number;
  opTypes: number;
  variables: number;
  parameters: number;
  layers: LayerSummary[];
  /** Whether a run leaves the variables and the tables as they were. */
  isRepeatable: boolean;
  /** The model can be looked at, but perhaps not run. */
  lacksWeights: boolean;
  hint?: string;
}

// TensorFlow 1's loops keep these for one run only.
const SCRATCH = /^(TensorArray|Stack)/;

/** Whether computing those nodes changes no state. A function that is called may do so anywhere. */
function leavesState(results: Node[], { nodes }: Outline): boolean {
  const needed = new Set(results);
  for (const node of needed) for (const { from } of node.inputs) needed.add(from);
  const calls = new Set(Array.from(needed, ({ op }) => op));
  const isCalled = ({ frame }: Pick<Node, 'frame'>): boolean =>
    !!frame && (calls.has(frame.call) || isCalled({ frame: frame.parent }));
  return !nodes.some(
    (node) =>
      tl.opEffects(node.type).writes &&
      !SCRATCH.test(node.type) &&
      (needed.has(node) || isCalled(node)),
  );
}

export class ShownModel {
  readonly outline: Outline;
  readonly tree: ScopeTree;
  readonly inputs: Inputs;
  readonly summary: Summary;

  constructor(model: tl.Model, source: Source, focus: Focus) {
    const { graph, signatures } = model;
    const names = Object.keys(signatures);
    const { signature = names.find((name) => name === 'serving_default') ?? names[0] } = focus;
    const { inputs, outputs } = signatures[signature];
    const ends = [...Object.entries(inputs), ...Object.entries(outputs)];
    const tensors = ends.map(([, { name }]) => graph.tensor(name));
    const isWhole = focus.everything || Object.keys(outputs).length === 0;
    const outline = new Outline(
      isWhole
        ? graph.operations.filter(({ type }) => type !== TAP)
        : nodesNeededFor(tensors, graph),
    );
    const { nodes } = outline;
    const nodeOf = ({ name }: tl.SignatureTensor) => outline.sourceOf(graph.tensor(name)).node;
    for (const [key, end] of ends) nodeOf(end).aliases.push(key);

    const layers = listLayers(model);
    const classes = new Map(layers.map(({ path, className }) => [path, className]));
    const tree = new ScopeTree(source.name, nodes, classes);
    const results = resultsOfScopes(layers.length > 0 ? nodes : []);
    for (const layer of layers) {
      const node = results.get(layer.path);
      node?.aliases.push(layer.name, layer.className);
      layer.node = node && refer(node, tree);
    }

    const fields = Object.entries(inputs).map(([key, input]) => {
      const port = portOf(key, input, nodeOf(input));
      return { port, suggested: { ...suggestFeed(port, nodeOf(input)), ...source.feeds?.[key] } };
    });
    this.outline = outline;
    this.tree = tree;
    this.inputs = new Inputs(fields.map(({ port }) => port));
    this.summary = {
      signatures: names,
      signature,
      inputs: fields,
      nodes: nodes.length,
      opTypes: new Set(nodes.map(({ type }) => type)).size,
      variables: model.variables.length,
      parameters: model instanceof tl.keras.KerasModel ? model.countParams() : 0,
      layers,
      isRepeatable: leavesState(Object.values(outputs).map(nodeOf), outline),
      lacksWeights: !!model.missingWeights,
      hint: source.hint,
    };
  }

  dispose(): void {
    this.outline.dispose();
    this.inputs.dispose();
  }
}
