// A table of a model's layers.

import { checkOptions } from '../../base/options.js';
import { requireFunction } from '../../base/errors.js';
import { printable } from '../../base/printable.js';
import { formatShape } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import type { Layer } from '../engine/layer.js';
import { instancesIn } from '../engine/nested.js';
import { Functional, Network } from '../engine/network.js';

/** The options of `summary`. */
export interface SummaryOptions {
  /** Is given each line. By default, `console.log`. */
  printFn?: (line: string) => void;
  /** Whether the layers of the models inside it are listed too. */
  expandNested?: boolean;
  /** Whether a column says which layers are trainable. */
  showTrainable?: boolean;
}

const PARAMS_COLUMN = 2;

const countOf = (weights: Variable[]) =>
  weights.reduce((sum, { size }) => sum + size!, 0).toLocaleString('en');

const listed = (items: string[]) => [...new Set(items)].join(', ');

function rowsOf(
  network: Network,
  options: SummaryOptions,
  showsLinks: boolean,
  indent = '',
): string[][] {
  const own = new Set(network.knownWiring?.calls);
  return network.children.flatMap((layer: Layer) => {
    const calls = layer.calls.filter((call) => own.has(call) || call.sources.length === 0);
    const shapes = calls.map(({ outputs }) =>
      instancesIn(KerasTensor, outputs)
        .map(({ shape }) => formatShape(shape))
        .join(', '),
    );
    const row = [
      `${indent}${layer.name} (${layer.className})`,
      listed(shapes) || '?',
      layer.built || calls.length > 0 ? countOf(layer.weights) : '?',
    ];
    if (showsLinks)
      row.push(listed(calls.flatMap(({ sources }) => sources.map(({ name }) => name))));
    if (options.showTrainable)
      row.push(layer.weights.length === 0 ? '' : layer.trainable ? 'yes' : 'no');
    const isOpened = options.expandNested && layer instanceof Network;
    return [row, ...(isOpened ? rowsOf(layer, options, showsLinks, `${indent}  `) : [])];
  });
}

/** Prints the table, and returns it. */
export function summarize(network: Network, options: SummaryOptions): string {
  const { printFn = console.log, showTrainable } = checkOptions(
    'summary()',
    options,
    'printFn',
    'expandNested',
    'showTrainable',
  );
  requireFunction(printFn, 'summary');
  const showsLinks = network instanceof Functional;
  const heading = [
    'Layer (type)',
    'Output shape',
    'Params',
    ...(showsLinks ? ['Connected to'] : []),
    ...(showTrainable ? ['Trainable'] : []),
  ];
  const rows = [heading, ...rowsOf(network, options, showsLinks)].map((row) => row.map(printable));
  const widths = heading.map((_, i) =>
    rows.reduce((most, row) => Math.max(most, row[i].length), 0),
  );
  const pad = (cell: string, i: number) =>
    i === PARAMS_COLUMN ? cell.padStart(widths[i]) : cell.padEnd(widths[i]);
  const [first, ...rest] = rows.map((row) => row.map(pad).join('  '));
  const rule = '─'.repeat(first.length);
  const lines = [
    printable(`Model: "${network.name}"`),
    first,
    rule,
    ...rest,
    rule,
    `Total params: ${countOf(network.weights)}`,
    `Trainable params: ${countOf(network.trainableWeights)}`,
    `Non-trainable params: ${countOf(network.nonTrainableWeights)}`,
  ].map((line) => line.trimEnd());
  for (const line of lines) printFn(line);
  return lines.join('\n');
}
