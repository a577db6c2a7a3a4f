// One of `keras.ops`, as a step of a model.

import type { Tensor } from '../../../values/tensor.js';
import { mapKeys, snakeCase, type Serialized, type StoredConfig } from '../../engine/config.js';
import type { Call } from '../../engine/layer.js';
import type { Nested } from '../../engine/nested.js';
import { evaluate, namesOf, type Arguments } from './definition.js';
import type { KerasOp } from './keras/table.js';
import { OpLayer } from './operation.js';
import { decode } from './values.js';

export class KerasOperation extends OpLayer {
  constructor(
    readonly op: KerasOp,
    readonly settings: Arguments,
    name: string,
  ) {
    super({ name });
  }

  override get className(): string {
    return this.op.className;
  }

  override get isOperation(): boolean {
    return true;
  }

  /** Earlier versions of Keras gave some settings to the call. */
  override get parameters(): readonly string[] {
    return namesOf(this.op);
  }

  call(inputs: Nested<Tensor>, call: Call): Nested<Tensor> {
    return evaluate(
      this.op,
      decode({ ...this.settings, ...this.argumentsOf(inputs, call) }) as Arguments,
    );
  }

  override getConfig(): StoredConfig {
    return mapKeys({ name: this.name, ...this.settings }, snakeCase);
  }

  override serialize(): Serialized {
    const { module, className } = this.op;
    return { module, class_name: className, config: this.getConfig(), registered_name: className };
  }
}
