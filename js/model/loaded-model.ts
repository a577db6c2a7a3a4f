// What every format's loader makes: a graph, and a session that holds its state.

import { ancestorsOf } from '../values/ancestors.js';
import { core } from '../wasm/module.js';
import { Reply } from '../values/wire.js';
import { OpError } from '../base/errors.js';
import type { FileDestination } from '../platform/locate.js';
import type { Files } from '../files/write.js';
import { effectsOf, opDoes } from '../registry/op-effects.js';
import type { Graph } from '../values/graph.js';
import { tidy } from '../values/lifetime.js';
import type { Operation } from '../values/operation.js';
import type { Feeds } from '../run/run-arguments.js';
import { Session, type SessionOptions } from '../run/session.js';
import type { Tensor } from '../values/tensor.js';
import { Variable } from '../variables/variable.js';
import type { GraphSource } from './graph-file.js';
import { finalResults, signatureFor } from './infer-signature.js';
import type { ModelCall } from './model-call.js';
import { OpenedCalls } from './opened-calls.js';
import { DEFAULT_SIGNATURE, type Signatures } from './signature.js';

/** A node that makes a variable, of either generation. */
export interface VariableNode {
  readonly node: Operation;
  /** The caller owns it. */
  readonly handle: Tensor;
  /** What the session calls the variable. Several nodes can share one. */
  readonly sharedName: string;
  readonly isInitialized: boolean;
}

export const isVariableNode = ({ type }: Operation) => opDoes(type, 'opens', 'variable');

/** The values that a model which was loaded without its weights lacks. */
export interface MissingValues {
  /** What loading would have thrown. */
  readonly error: OpError;
  /** Whether running just these nodes needs one. */
  areNeededBy(nodes: Iterable<Operation>): boolean;
  includes(variable: Variable): boolean;
}

/** Gives the graph that a `Model` runs. That of a model made of layers changes when they do. */
export abstract class ModelSource {
  readonly missing: MissingValues | undefined;

  constructor(missing?: MissingValues) {
    this.missing = missing;
  }

  abstract get current(): LoadedModel;
  abstract dispose(): void;
}

export abstract class LoadedModel extends ModelSource {
  readonly file: GraphSource;
  readonly graph: Graph;
  readonly session: Session;
  /** The name of the node that fills the tables, if the file has one. */
  initializer: string | undefined;
  /** The ways in which it has been called. */
  readonly calls = new Map<string, ModelCall>();
  readonly openedCalls = new OpenedCalls();
  readonly #numNodes: number;
  readonly #loadSignal: AbortSignal | undefined;
  #signatures: Signatures | undefined;
  #variables: readonly Variable[] | undefined;
  // The variables and tables that could not be set up, by name, each with the reason.
  readonly #unprepared = new Map<string, OpError>();

  /** Takes the file's graph over. */
  constructor(
    file: GraphSource,
    options: SessionOptions & { signal?: AbortSignal },
    missing?: MissingValues,
  ) {
    super(missing);
    this.#loadSignal = options.signal;
    this.file = file;
    this.graph = file.graph;
    this.#numNodes = this.graph.native.numOperations();
    try {
      this.session = new Session(this.graph, options);
    } catch (error) {
      this.graph.dispose();
      throw error;
    }
  }

  get current(): LoadedModel {
    return this;
  }

  /** Inferred from the graph unless the file declares some. */
  get signatures(): Signatures {
    return (this.#signatures ??= { [DEFAULT_SIGNATURE]: signatureFor(finalResults(this.nodes)) });
  }

  set signatures(signatures: Signatures) {
    if (Object.keys(signatures).length > 0) this.#signatures = signatures;
  }

  /** Whether reading `signatures` is free. */
  get hasSignatures(): boolean {
    return this.#signatures !== undefined;
  }

  get variables(): readonly Variable[] {
    return (this.#variables ??= Object.freeze(tidy(() => this.findVariables())));
  }

  /** `variables`, less those whose values are missing. */
  get usableVariables(): readonly Variable[] {
    const { missing, variables } = this;
    return missing ? variables.filter((each) => !missing.includes(each)) : variables;
  }

  /** The nodes that the file has. */
  get nodes(): Operation[] {
    return this.graph.operations.slice(0, this.#numNodes);
  }

  variableOf(node: Operation): VariableNode {
    const reply = new Reply(core().variableOf(this.session.native, node.id));
    return {
      node,
      handle: reply.tensor(),
      sharedName: reply.text(),
      isInitialized: reply.number() !== 0,
    };
  }

  /** Whether the variable that `node` makes has a value. */
  isInitialized(node: Operation): boolean {
    const { handle, isInitialized } = this.variableOf(node);
    handle.dispose();
    return isInitialized;
  }

  /**
   * Runs a node that sets up state. Parts of it that need unsupported ops are left out, and are an
   * obstacle only to runs that use the same state. If it `isOptional`, so are parts that fail.
   */
  async prepare(target: Operation, feeds?: Feeds, isOptional = false): Promise<void> {
    const parts = new Set([target]);
    for (const part of parts) {
      try {
        await this.session.runAsync(part, feeds, { signal: this.#loadSignal });
      } catch (error) {
        if (this.#loadSignal?.aborted) throw error;
        if (!(error instanceof OpError && (isOptional || error.code === 'UNIMPLEMENTED')))
          throw error;
        if (part.type === 'NoOp') part.controlInputs.forEach((control) => parts.add(control));
        else this.#markUnprepared(part, error);
      }
    }
  }

  /** Throws if computing `outputs` from `fed` would use state that is missing or could not be set up. */
  requirePrepared(outputs: readonly Tensor[], fed: readonly Tensor[]): void {
    if (this.#unprepared.size === 0 && !this.missing) return;
    const roots = outputs.map(({ op }) => op);
    const needed = ancestorsOf(roots, (tensor) => fed.includes(tensor));
    if (this.missing?.areNeededBy(needed)) throw this.missing.error;
    for (const node of needed) {
      const cause = this.#unprepared.get(node.name);
      if (!cause) continue;
      throw new OpError(
        cause.code,
        `Node '${node.name}' could not be initialized. ${cause.message}`,
        { cause },
      );
    }
  }

  /** Writes a SavedModel with the values of this moment. Call it eagerly. */
  abstract save(destination: FileDestination | undefined): Promise<Files | undefined>;

  dispose(): void {
    for (const variable of this.#variables ?? []) variable.dispose();
    this.openedCalls.dispose();
    this.session.dispose();
    this.graph.dispose();
  }

  /** One for each variable, in the graph's order. */
  protected variableNodes(): VariableNode[] {
    const found = new Map<string, VariableNode>();
    for (const node of this.nodes.filter(isVariableNode)) {
      const variable = this.variableOf(node);
      if (found.has(variable.sharedName)) variable.handle.dispose();
      else found.set(variable.sharedName, variable);
    }
    return [...found.values()];
  }

  protected findVariables(): Variable[] {
    return this.variableNodes().map(({ node, handle }) =>
      Variable.fromHandle(handle, { name: node.name }),
    );
  }

  #markUnprepared(target: Operation, error: OpError): void {
    for (const node of ancestorsOf([target])) {
      const holdsState =
        effectsOf(node.type).access === 'opens' || node.outputs[0]?.dtype === 'resource';
      if (holdsState) this.#unprepared.set(node.name, error);
    }
  }
}
