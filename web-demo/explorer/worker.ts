// The worker of one model: it holds the model, lays it out and runs it.

import { expose } from 'comlink';
import * as tl from 'tensorloom';

import { inTurn } from '../shared/in-turn.js';
import { describe, refer } from './graph/describe.js';
import { draw } from './graph/layout.js';
import { search } from './graph/search.js';
import type { Feed } from './inputs/feed.js';
import { asOpened } from './picked-files.js';
import { codeOf, withDistinctFiles } from './run/code.js';
import { InnerValues, type InnerValue } from './run/inner-values.js';
import { Runner, type Answer } from './run/runner.js';
import { shareOut } from './run/timing.js';
import type { Source } from './samples.js';
import { ShownModel, type Focus } from './shown-model.js';
import { twoTowers } from './two-towers.js';
import { toNpy } from './values/tensors.js';

export interface RunReport extends Answer {
  code: string;
  /** Those that the code reads, and the visitor does not have. */
  files: File[];
}

const NOT_REACHED: InnerValue = { passes: 0, hasMore: false };

let source: Source;
let runner: Runner;
let shown: ShownModel;

async function open(given: Source): Promise<void> {
  await tl.init();
  const from = given.from ?? twoTowers();
  let firstRead: string | undefined;
  const onProgress = ({ file }: tl.LoadProgress) => void (firstRead ??= file);
  const loading = tl.loadModel(from, { requireWeights: false, onProgress });
  const model = await loading.catch((error: tl.OpError) => {
    if (error.code === 'NOT_FOUND' && /\.json$/i.test(given.name))
      error.message += '. Choose the model’s files together, or open its folder.';
    throw error;
  });
  source = asOpened(given, firstRead);
  runner = new Runner(model, from);
}

/** The library's advice on missing weights is for programmers. */
function forVisitors(error: Error): Error {
  if (error !== runner.model.missingWeights) return error;
  return new Error(`The weights are missing. ${(error.cause as Error).message}.`);
}

function show(focus: Focus) {
  const next = new ShownModel(runner.model, source, focus);
  shown?.dispose();
  return (shown = next).summary;
}

/** Throws what is wrong with a feed. */
async function check(key: string, feed: Feed) {
  const { tensor, notes, preview } = await shown.inputs.prepare(key, feed);
  return { shape: tensor.shape as number[], notes, preview };
}

async function run(given: Feed[], device: tl.Device): Promise<RunReport> {
  const feeds = withDistinctFiles(given);
  const { signature, signatures, isRepeatable } = shown.summary;
  const { recipes, tensors, failures } = await shown.inputs.prepareAll(feeds);
  if (failures.length > 0) throw failures[0];
  const answer = await runner
    .run(tensors, { signature, device, isRepeatable })
    .catch((error: Error) => {
      throw forVisitors(error);
    });
  const made = runner.source instanceof File ? runner.source : undefined;
  const path = source.path ?? made?.name ?? new URL(source.from as string, location.href).href;
  const code = codeOf({ path, device, recipes, ...(signatures.length > 1 && { signature }) });
  const copies = feeds.filter((feed) => !given.includes(feed)).map(({ file }) => file);
  const files = [made, ...copies, ...Array.from(recipes.values(), ({ madeFile }) => madeFile)];
  return { ...answer, code, files: files.filter((file) => !!file) };
}

async function time() {
  const measured = await runner.measure();
  return measured && shareOut(measured, shown.outline.nodes, shown.tree);
}

/** An input that cannot be made matters only if the node needs it. */
async function valueOf(feeds: Feed[], node: number, output: number, pass: number) {
  const { outline, inputs, summary } = shown;
  const { tensors, failures } = await inputs.prepareAll(feeds);
  using values = new InnerValues(runner.model, outline, tensors, summary.signature);
  return await values.valueOf(outline.nodes[node], output, pass).catch((error: Error) => {
    if (/branch that was not taken/.test(error.message)) return NOT_REACHED;
    throw (/needs a value/.test(error.message) && failures[0]) || forVisitors(error);
  });
}

// What runs ops waits its turn, or it would be in another's profile. The rest answers during a run.
const api = {
  open: inTurn(open),
  show: inTurn(show),
  check: inTurn(check),
  run: inTurn(run),
  time: inTurn(time),
  nodeValue: inTurn(valueOf),
  toNpy,
  draw: (scope: number) => draw(shown.tree.scopes[scope]),
  describe: (node: number) => describe(shown.outline.nodes[node], shown.tree, shown.summary.layers),
  locate: (node: number) => refer(shown.outline.nodes[node], shown.tree),
  search: (query: string) => search(query, shown.outline.nodes, shown.tree, shown.summary.layers),
};

export type ExplorerApi = typeof api;
expose(api);
