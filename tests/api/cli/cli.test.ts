// The command line's usage, `inspect` and `bench`.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { describe, expect, test } from 'vitest';

import { version } from '../../../package.json';
import { cli, cliJson, fixturePath, scratch, scratchFile } from '../support/cli.js';

const CLASSIFIER = fixturePath('graphs/embedding_classifier.pb');

/** A SavedModel in text form whose signatures give the node of the same name. */
function savedModel(nodes: string, signatures: Record<string, string>, input = 'x'): string {
  const info = (name: string) => `value { name: "${name}:0" dtype: DT_FLOAT }`;
  const defs = Object.entries(signatures).map(
    ([key, node]) => `signature_def { key: "${key}" value {
      inputs { key: "${input}" ${info('x')} } outputs { key: "${key}" ${info(node)} } } }`,
  );
  return scratchFile(
    'saved_model.pbtxt',
    `meta_graphs { meta_info_def { tags: "serve" } ${defs.join(' ')} graph_def {
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      ${nodes} } }`,
  );
}

const unary = (name: string, op: string, more = '') =>
  `node { name: "${name}" op: "${op}" input: "x" attr { key: "T" value { type: DT_FLOAT } } ${more} }`;

describe('usage', () => {
  test.each([
    [['--help'], /inspect[^]*run[^]*bench/],
    [['run', '-h'], /--out-dir FOLDER/],
    [['help', 'bench'], /--runs N/],
    [['--version'], version],
  ])('%j succeeds', (args, expected) => {
    const { status, stdout } = cli(args);
    expect(stdout).toMatch(expected);
    expect(status).toBe(0);
  });

  test.each([
    [[], 'No command'],
    [['constructor'], "no command 'constructor'"],
    [['inspect'], 'needs one MODEL'],
    [['inspect', CLASSIFIER, '--nodes'], "Unknown option '--nodes'"],
    [['bench', CLASSIFIER, '--runs', '0'], '--runs needs a positive whole number'],
    [['bench', CLASSIFIER, '--shape', 'ids=2x3'], '--shape needs sizes'],
  ])('%j exits with 2', (args, message) => {
    const { status, stdout, stderr } = cli(args);
    expect(stderr).toContain(message);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  });

  test('a failure exits with 1, and is JSON too when that was asked for', () => {
    const { status, stdout, stderr } = cli(['inspect', 'absent', '--json']);
    const { error } = JSON.parse(stdout);
    expect(error).toEqual({ code: 'NOT_FOUND', message: expect.stringContaining('absent') });
    expect({ status, stderr }).toEqual({ status: 1, stderr: `tensorloom: ${error.message}\n` });
  });
});

describe('inspect', () => {
  test('a saved_model.pb without its weights', () => {
    const whole = cliJson(['inspect', fixturePath('models/linear')]);
    const lone = scratchFile('lone.pb', readFileSync(fixturePath('models/linear/saved_model.pb')));
    expect(whole.missingWeights).toBeNull();
    expect(cliJson(['inspect', lone])).toMatchObject({
      missingWeights: expect.stringContaining('variables.index'),
      ops: whole.ops,
      variables: whole.variables,
      signatures: {
        distance: { error: null },
        serving_default: { error: 'The weights are missing' },
      },
    });
    expect(cli(['inspect', lone]).stdout).toMatch(/^The weights are missing: .*variables\.index/m);
  });

  test('gives the signature and the op counts of a frozen graph', () => {
    const summary = cliJson(['inspect', CLASSIFIER]);
    expect(summary.signatures.serving_default).toEqual({
      inputs: { 'ids:0': { name: 'ids:0', dtype: 'int32', shape: [null] } },
      outputs: {
        'probabilities:0': { name: 'probabilities:0', dtype: 'float32', shape: [null, 3] },
      },
      error: null,
    });
    expect(summary).toMatchObject({ ops: { MatMul: 2, Gather: 1 }, unsupportedOps: [] });
    expect(cli(['inspect', CLASSIFIER]).stdout).toMatch(/input +ids:0 +int32 +\[\?\]\n/);
  });

  test('counts the nodes of functions', () => {
    const summary = cliJson(['inspect', fixturePath('graphs/collatz_v2.pb')]);
    expect(summary.numFunctions).toBeGreaterThan(1);
    expect(summary).toMatchObject({ ops: { FloorMod: 2 }, unsupportedOps: [] });
  });

  test('lists variables', () => {
    const model = scratchFile(
      'variable.pbtxt',
      `node { name: "weights" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } }
        attr { key: "shape" value { shape { dim { size: 2 } dim { size: 3 } } } } }`,
    );
    expect(cli(['inspect', model]).stdout).toContain(
      'Variables (6 elements)\n  weights  float32  [2, 3]\n',
    );
  });

  test('says which signatures an unsupported op stops', () => {
    const nodes = unary('a', 'Square') + unary('b', 'Exotic');
    const model = savedModel(nodes, { good: 'a', bad: 'b' });
    expect(cliJson(['inspect', model])).toMatchObject({
      unsupportedOps: ['Exotic'],
      signatures: { good: { error: null }, bad: { error: expect.stringContaining('Exotic') } },
    });
    expect(cliJson(['run', model, '-s', 'good', '-i', '3'])).toEqual({ good: 9 });
  });

  test('describes one node', () => {
    expect(cliJson(['inspect', CLASSIFIER, '--node', 'logits'])).toMatchObject({
      op: 'BiasAdd',
      inputs: [{ name: 'MatMul_1:0' }, { shape: [3] }],
      outputs: [{ name: 'logits:0', dtype: 'float32', shape: [null, 3] }],
      consumers: ['probabilities'],
      nodeDef: expect.stringContaining('op: "BiasAdd"'),
    });
    expect(cli(['inspect', CLASSIFIER, '-n', 'logits:0']).stdout).toMatch(/^logits \(BiasAdd\)/);
    expect(cli(['inspect', CLASSIFIER, '-n', 'logit']).status).toBe(1);
  });

  test('describes a node inside a function', () => {
    const name = 'StatefulPartitionedCall/StatefulPartitionedCall/matmul';
    expect(cliJson(['inspect', fixturePath('models/linear'), '--node', name])).toMatchObject({
      op: 'MatMul',
      outputs: [{ name: `${name}:0`, shape: [null, 3] }],
    });
  });
});

describe('bench', () => {
  test('times the model and its nodes, and writes a trace', () => {
    const args = ['--shape', 'ids=64', '--runs', '5', '--trace', 'trace.json'];
    const { inputs, runs, milliseconds, nodes, ops } = cliJson(['bench', CLASSIFIER, ...args]);
    expect({ inputs, runs }).toEqual({
      inputs: { 'ids:0': { dtype: 'int32', shape: [64] } },
      runs: 5,
    });
    expect(milliseconds.min).toBeGreaterThan(0);
    expect(milliseconds.median).toBeGreaterThanOrEqual(milliseconds.min);
    const softmax = { op: 'Softmax', calls: 1 };
    expect(nodes).toContainEqual(expect.objectContaining({ ...softmax, bytes: 64 * 3 * 4 }));
    expect(ops).toContainEqual(expect.objectContaining(softmax));
    const { traceEvents } = JSON.parse(readFileSync(join(scratch, 'trace.json'), 'utf8'));
    expect(traceEvents).toContainEqual(expect.objectContaining({ name: 'probabilities' }));
  });

  test('makes up the inputs, and prints the slowest nodes', () => {
    const { stdout } = cli(['bench', CLASSIFIER, '--top', '2', '--threads', '1']);
    expect(stdout).toContain(', 1 thread\n');
    expect(stdout).toMatch(/ms a run: the median of [\d,]+ runs[^]*ids:0 +int32 +\[1\]/);
    expect(stdout).toMatch(/Time by node \(the slowest 2 of \d+\)\n.*\n(.*%.*\n){2}$/);
  });
});

describe('text from a model cannot drive the terminal', () => {
  // Escape, a line break, the 8-bit control sequence introducer and a right-to-left override.
  const HOSTILE = String.raw`k\033[2J\n\302\233\342\200\256`;
  const SHOWN = String.raw`k\u001b[2J\u000a\u009b\u202e`;

  test.each([
    'inspect',
    'inspect --json',
    'run -i 2',
    'run -i 2 --json',
    'run -i 2 --out-dir out',
    'run -i z=2',
    'bench -i 2 --runs 1',
  ])('%s', (line) => {
    const model = savedModel(unary(HOSTILE, 'Square'), { [HOSTILE]: HOSTILE }, HOSTILE);
    const { stdout, stderr } = cli([...line.split(' '), model]);
    expect(stdout + stderr).toMatch(/^[ -~\n]*$/);
    expect((stdout + stderr).replaceAll('\\n', '\\u000a')).toContain(SHOWN);
  });

  test('inspect --node', () => {
    const { stdout } = cli(['inspect', savedModel(unary(HOSTILE, HOSTILE), { y: 'x' }), '-n', 'x']);
    expect(stdout).toContain(`Used by\n  ${SHOWN}\n`);
  });
});
