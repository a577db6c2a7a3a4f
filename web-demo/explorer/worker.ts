// The explorer's worker: it holds the model, lays it out and runs it.

import { expose } from 'comlink';
import { unzipSync, type UnzipFileInfo } from 'fflate';
import * as tl from 'tensorloom';

import { inTurn } from '../shared/in-turn.js';
import {
  describe,
  describeTensor,
  printElements,
  refer,
  search,
  type NodeRef,
} from './describe.js';
import { makeTensor, suggestFeed, type Feed } from './feeds.js';
import { draw } from './layout.js';
import { nodesNeededFor, Outline } from './outline.js';
import type { Source } from './samples.js';
import { ScopeTree } from './scopes.js';
import { profileRepeatedly, timeByNode, type Timing } from './timing.js';
import { twoTowers } from './two-towers.js';

/** Which part of a model to show. */
export interface Focus {
  /** By default, the main one. */
  signature?: string;
  /** Also the nodes that the signature does not need. */
  everything?: boolean;
}

export interface Summary {
  name: string;
  signatures: string[];
  signature: string;
  inputs: { type: string; feed: Feed }[];
  nodes: number;
  opTypes: number;
  variables: number;
}

export interface RunReport extends Timing {
  outputs: { key: string; type: string; text: string }[];
}

let shown: { model: tl.Model; outline: Outline; tree: ScopeTree; signature: string };

const MAX_UNZIPPED_BYTES = 2 ** 30;

async function contentsOf({ from }: Source): Promise<tl.FileSource> {
  if (!(from instanceof Map)) return from ?? twoTowers();
  const [file, ...others] = from.values();
  if (others.length > 0 || !file.name.endsWith('.zip')) return from;
  let total = 0;
  const filter = ({ originalSize }: UnzipFileInfo) => {
    if ((total += originalSize) <= MAX_UNZIPPED_BYTES) return true;
    throw new Error('That zip unpacks to more than 1 GiB. Unpack it, and drop the folder.');
  };
  const files = Object.entries(unzipSync(new Uint8Array(await file.arrayBuffer()), { filter }));
  return new Map(files.filter(([name]) => !name.endsWith('/')));
}

function show(model: tl.Model, source: Source, focus: Focus): Summary {
  const { graph, signatures } = model;
  const names = Object.keys(signatures);
  const { signature = names.find((name) => name === 'serving_default') ?? names[0] } = focus;
  const { inputs, outputs } = signatures[signature];
  const results = Object.values(outputs).map(({ name }) => graph.tensor(name));
  const isWhole = focus.everything || results.length === 0;
  const outline = new Outline(isWhole ? graph.operations : nodesNeededFor(results, graph));
  shown?.outline.dispose();
  shown?.model.dispose();
  shown = { model, outline, tree: new ScopeTree(source.name, outline.nodes), signature };
  return {
    name: source.name,
    signatures: names,
    signature,
    inputs: Object.entries(inputs).map(([key, input]) => ({
      type: describeTensor(input),
      feed: { ...suggestFeed(key, input), ...source.feeds?.[key] },
    })),
    nodes: outline.nodes.length,
    opTypes: new Set(outline.nodes.map(({ type }) => type)).size,
    variables: model.variables.length,
  };
}

async function open(source: Source, focus: Focus): Promise<Summary> {
  await tl.init();
  return show(await tl.loadModel(await contentsOf(source)), source, focus);
}

async function run(feeds: Feed[]): Promise<RunReport> {
  const { model, outline, tree, signature } = shown;
  const { inputs } = model.signatures[signature];
  const values = tl.tidy(() =>
    Object.fromEntries(feeds.map((feed) => [feed.key, makeTensor(feed, inputs[feed.key].dtype)])),
  );
  try {
    const profiles = await profileRepeatedly(() => model.run(values, { signature }), outline);
    const outputs = Object.entries(profiles[0].result).map(([key, value]) => ({
      key,
      type: describeTensor(value),
      text: printElements(value),
    }));
    tl.dispose(profiles[0].result);
    return { outputs, ...timeByNode(profiles, outline, tree) };
  } finally {
    tl.dispose(values);
  }
}

const api = {
  open: inTurn(open),
  run: inTurn(run),
  draw: inTurn((scope: number) => draw(shown.tree.scopes[scope])),
  describe: inTurn((node: number) => describe(shown.outline.nodes[node], shown.tree)),
  locate: inTurn((node: number): NodeRef => refer(shown.outline.nodes[node], shown.tree)),
  search: inTurn((query: string) => search(query, shown.outline.nodes, shown.tree)),
};

export type ExplorerApi = typeof api;
expose(api);
