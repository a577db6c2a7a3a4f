// What a class of layers tells the engine and the files about itself, with the usual answers.

import type { DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import type { Tensor } from '../../values/tensor.js';
import type { Dialect, Serialized, StoredConfig, StoredExtras } from './config.js';
import type { CallOptions } from './layer-options.js';
import { Weighted } from './weighted.js';

/** The part of a layer that says how it is called and stored. */
export abstract class Traits extends Weighted {
  /**
   * Rewrites a file's settings, already in camel case, into those of `defaults`.
   * @internal
   */
  static upgrade(settings: StoredConfig, _dialect: Dialect): StoredConfig {
    return settings;
  }

  /** @internal */
  dialect: Dialect = 'keras3';
  /**
   * What it has been seen to do that no layer of Keras 3 does, and so no `.keras` file can hold.
   * @internal
   */
  departure: string | undefined;
  /**
   * How a file named a layer that `customObjects` supplied.
   * @internal
   */
  storedAs: Omit<Serialized, 'config'> | undefined;

  /**
   * Takes from a `.keras` file what it holds beside its weights, which have their values by then.
   * @internal
   */
  loadStored?(stored: StoredExtras): void;

  /**
   * The files that a `.keras` file holds for it, by name.
   * @internal
   */
  assets?(): Record<string, Uint8Array>;

  /**
   * What its group `vars` in a `.keras` file holds beside its weights, as new tensors, by name.
   * @internal
   */
  storedArrays?(): Record<string, Tensor>;

  /**
   * What an `.h5` file calls the one array that is for `loadStored`.
   * @internal
   */
  get roleInH5(): string | undefined {
    return undefined;
  }

  /**
   * What it needs, where floats will not do and a file does not say.
   * @internal
   */
  get inputDType(): DType | undefined {
    return undefined;
  }

  /**
   * Whether it is built for the shape that a file records, and not for that of its first input.
   * @internal
   */
  get keepsBuildShape(): boolean {
    return false;
  }

  /**
   * Where Keras finds its class.
   * @internal
   */
  get module(): string {
    return 'keras.layers';
  }

  /**
   * One of its calls as Keras 3 takes it: the arguments by position, and by name in camel case.
   * @internal
   */
  storedCall(inputs: unknown, options: CallOptions): [args: unknown[], kwargs: StoredConfig] {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    return [[inputs], Object.fromEntries(given)];
  }

  /**
   * The arguments of Keras's `call` in their order, in camel case. The first is the inputs.
   * @internal
   */
  get parameters(): readonly string[] {
    return ['inputs'];
  }

  /**
   * Whether floats are cast to `computeDType` on their way in.
   * @internal
   */
  get castsInputs(): boolean {
    return true;
  }

  /**
   * For a layer of sequences, the least rank of its input, whose second axis has the steps.
   * @internal
   */
  get stepsRank(): number | undefined {
    return undefined;
  }

  /**
   * Whether it takes the masks off its inputs, so that later calls find none.
   * @internal
   */
  get dropsMasks(): boolean {
    return false;
  }

  /**
   * Whether it stands for one of Keras's ops.
   * @internal
   */
  get isOperation(): boolean {
    return false;
  }

  /**
   * Whether a model lists it. Keras 2 lists its ops, and Keras 3 does not.
   * @internal
   */
  get countsAsLayer(): boolean {
    return !this.isOperation;
  }

  /**
   * `options`, with the arguments that follow the inputs under their names.
   * @internal
   */
  nameArguments(rest: readonly unknown[], options: CallOptions): CallOptions {
    const { parameters } = this;
    if (rest.length >= parameters.length) {
      throw invalidArgument(
        `The layer '${this.name}' takes (${parameters.join(', ')}), but is given ` +
          `${rest.length + 1} arguments. Give several inputs as one array`,
      );
    }
    return { ...Object.fromEntries(rest.map((each, i) => [parameters[i + 1], each])), ...options };
  }
}
