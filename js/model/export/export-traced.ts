// Joins the graphs of traced functions into one, with a signature for each.

import { equals } from '@bufbuild/protobuf';
import { describeValue, invalidArgument } from '../../base/errors.js';
import { createMessage, decodeMessage } from '../../proto/codec.js';
import type { GraphDef, NodeDef } from '../../generated/messages.js';
import { schemaOf } from '../../proto/schema.js';
import { Session } from '../../run/session.js';
import type { Tensor } from '../../values/tensor.js';
import type { ConcreteFunction } from '../../trace/concrete-function.js';
import { flatten, isPlainObject } from '../../trace/nest.js';
import type { TracedFunction } from '../../trace/trace.js';
import type { Variable } from '../../variables/variable.js';
import { freezeTables } from './freeze-tables.js';
import { attrOf, functionsByName, newNode, plainConstantNode } from '../node-defs.js';
import { asNodeName, nameMaker } from '../../base/unique-names.js';
import { describeTensor, type Signature, type SignatureTensor } from '../signature.js';

/** A function from `trace` that has an `inputSignature`, or has been called with one kind of input. */
export type ExportedFunction = TracedFunction<never, unknown> | TracedFunction<[], unknown>;

export function isTraced(value: unknown): value is ExportedFunction {
  return typeof value === 'function' && 'concreteFunction' in value;
}

function concreteFunctionOf(traced: unknown, name: string): ConcreteFunction {
  if (!isTraced(traced)) {
    throw invalidArgument(
      `The signature '${name}' must be a function from trace(), but is ${describeValue(traced)}`,
    );
  }
  if (traced.inputSignature) return traced.concreteFunction();
  const built = traced.concreteFunctions();
  if (built.length === 1) return built[0];
  throw invalidArgument(
    `The function for '${name}' has been traced ${built.length} times. Give trace() an ` +
      'inputSignature, or call the function with one kind of input first',
  );
}

/** The tensors that are properties of objects in `value`, with those properties' names. */
function propertyNames(value: unknown, into = new Map<Tensor, string>()): Map<Tensor, string> {
  if (Array.isArray(value)) for (const item of value) propertyNames(item, into);
  if (!isPlainObject(value)) return into;
  for (const [key, item] of Object.entries(value))
    for (const tensor of flatten(item)) into.set(tensor, key);
  return into;
}

function keyedOutputs({ outputs, fetches }: ConcreteFunction): [string, Tensor][] {
  if (!isPlainObject(outputs)) return fetches.map((tensor, index) => [`output_${index}`, tensor]);
  const uniqueKey = nameMaker([]);
  return Object.entries(outputs).flatMap(([key, item]) =>
    flatten(item).map((tensor): [string, Tensor] => [uniqueKey(key), tensor]),
  );
}

export class TracedExport {
  readonly graphDef: GraphDef = createMessage('GraphDef', { library: {} });
  readonly signatures: Record<string, Signature> = {};
  /** With the names of their nodes. */
  readonly variables = new Map<Variable, string>();
  readonly #uniqueName = nameMaker([]);
  // What each of the graph's nodes was in a traced function.
  readonly #origins = new Map<string, [ConcreteFunction, string]>();

  /** Each function's nodes go in a name scope of their own, if `isScoped`. */
  constructor(functions: Readonly<Record<string, unknown>>, { isScoped = true } = {}) {
    for (const [name, traced] of Object.entries(functions)) {
      this.signatures[name] = this.#add(
        concreteFunctionOf(traced, name),
        isScoped ? `${name}/` : '',
      );
    }
  }

  /** Puts the tables of loaded models in the graph. If any is, an `initializer` is too. */
  embedTables(initializer?: NodeDef): void {
    const handleOf = (name: string) => {
      const [{ graph }, original] = this.#origins.get(name)!;
      using session = new Session(graph);
      return session.run(graph.tensor(original));
    };
    freezeTables(this.graphDef, handleOf, initializer);
    if (!initializer?.input.length) return;
    this.graphDef.node.push(
      Object.assign(initializer, { name: this.#uniqueName(initializer.name) }),
    );
  }

  #add(concrete: ConcreteFunction, scope: string): Signature {
    const own = decodeMessage('GraphDef', concrete.graph.toGraphDef());
    const uniqueKey = nameMaker([]);
    const properties = propertyNames(concrete.inputs);
    const inputs = concrete.feeds.map((feed): [string, Tensor] => {
      const isNamed = !/^args_\d+$/.test(feed.op.name);
      return [uniqueKey((!isNamed && properties.get(feed)) || feed.op.name), feed];
    });
    const outputs = keyedOutputs(concrete);
    const reserve = (name: string) => this.#uniqueName(asNodeName(scope + name));
    // The names that callers see are given out first.
    const names = new Map(inputs.map(([key, feed]) => [feed.op.name, reserve(key)]));
    const outputNames = outputs.map(([key]) => reserve(key));
    const shared = this.#addVariables(concrete, names);
    const nodes = own.node.filter(({ name }) => !shared.has(name));
    for (const { name } of nodes) if (!names.has(name)) names.set(name, reserve(name));

    const rename = (input: string) => input.replace(/[^^:]+/, (name) => names.get(name)!);
    for (const node of nodes) {
      if (node.op === 'VarHandleOp') {
        throw invalidArgument(
          `Cannot export the variable '${node.name}', which no tl.Variable stands for`,
        );
      }
      this.#origins.set(rename(node.name), [concrete, node.name]);
      this.graphDef.node.push(
        Object.assign(node, { name: rename(node.name), input: node.input.map(rename) }),
      );
    }
    this.#addFunctions(own);
    // Fetching any output runs the updates.
    const effects = concrete.targets.map(({ name }) => `^${rename(name)}`);
    const results = outputs.map(([key, tensor], index): [string, SignatureTensor] => {
      const attr = { T: attrOf('type', tensor.dtype) };
      this.graphDef.node.push(
        newNode(outputNames[index], 'Identity', [rename(tensor.name), ...effects], attr),
      );
      return [key, { ...describeTensor(tensor), name: `${outputNames[index]}:0` }];
    });
    if (results.length === 0) {
      const done = Object.assign(plainConstantNode(reserve('done'), true, 'bool'), {
        input: effects,
      });
      this.graphDef.node.push(done);
      results.push(['done', { name: `${done.name}:0`, dtype: 'bool', shape: [] }]);
    }
    const fed = inputs.map(([key, feed]) => [
      key,
      { ...describeTensor(feed), name: rename(feed.name) },
    ]);
    return { inputs: Object.fromEntries(fed), outputs: Object.fromEntries(results) };
  }

  /** Gives each variable one node for all functions. Returns the names that those replace. */
  #addVariables(concrete: ConcreteFunction, names: Map<string, string>): Set<string> {
    const replaced = new Set<string>();
    for (const variable of concrete.variables) {
      if (!this.variables.has(variable)) {
        const name = this.#uniqueName(asNodeName(variable.name));
        this.variables.set(variable, name);
        this.graphDef.node.push(
          newNode(name, 'VarHandleOp', [], {
            dtype: attrOf('type', variable.dtype),
            shape: attrOf('shape', variable.shape),
            shared_name: attrOf('string', name),
          }),
        );
      }
      const { name } = variable.resourceIn(concrete.graph).op;
      names.set(name, this.variables.get(variable)!);
      replaced.add(name);
    }
    return replaced;
  }

  #addFunctions({ library, versions }: GraphDef): void {
    this.graphDef.versions = versions;
    const all = this.graphDef.library!.function;
    const byName = functionsByName(this.graphDef);
    for (const added of library?.function ?? []) {
      const { name } = added.signature!;
      if (!byName.has(name)) all.push(added);
      else if (!equals(schemaOf('FunctionDef'), byName.get(name)!, added)) {
        throw invalidArgument(
          `The signatures use different functions that are both named '${name}'`,
        );
      }
    }
  }
}
