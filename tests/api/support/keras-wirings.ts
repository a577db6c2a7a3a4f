// Models made here whose wiring is hard to write down so that Keras finds each weight again.

import * as tl from 'tensorloom';

const { input, layers, model, sequential } = tl.keras;

export class Scale extends tl.keras.Layer<{ offset: number }> {
  factor!: tl.Variable;

  override build(shape: tl.keras.Dims) {
    this.factor = this.addWeight('factor', shape.slice(-1));
  }

  call(x: tl.Tensor) {
    return tl.add(tl.mul(x, this.factor), this.config.offset);
  }
}

// Square, so that a weight in another's place would fit there.
const dense = () => layers.dense(3, { activation: 'tanh' });
const vector = (name?: string) => input({ shape: [3], name });

function tower(...parts: tl.keras.Layer[]) {
  const x = vector();
  return model({ inputs: x, outputs: parts.reduce((y, layer) => layer.apply(y), x) });
}

export const WIRINGS: Record<string, () => tl.keras.KerasModel> = {
  'a layer that is applied at several depths'() {
    const [x, a, b] = [vector(), dense(), dense()];
    return model({ inputs: x, outputs: a.apply(b.apply(a.apply(b.apply(x)))) });
  },

  'a layer that nested models share with the outer one'() {
    const [x, shared] = [vector(), dense()];
    const inner = [tower(shared, dense()), sequential([shared, dense(), dense()]), tower(shared)];
    const outputs = inner.map((each) => each.apply(shared.apply(x)));
    return model({ inputs: x, outputs });
  },

  'a nested model that is applied twice, and is in another too'() {
    const [a, b, inner] = [vector(), vector(), tower(dense())];
    const outputs = [inner.apply(a), inner.apply(b), sequential([inner, dense()]).apply(a)];
    return model({ inputs: [a, b], outputs });
  },

  'a layer that a sequential model has twice'() {
    const twice = dense();
    return sequential([vector(), twice, dense(), twice, dense()]);
  },

  'objects of inputs and outputs, and an input that is not used'() {
    const [b, a] = [vector('b'), vector('a')];
    const inner = model({
      inputs: { b, a },
      outputs: { y: dense().apply(a), x: dense().apply(b) },
    });
    const [first, second, third] = ['first', 'second', 'third'].map(vector);
    const { x, y } = inner.apply<Record<string, tl.keras.KerasTensor>>([second, first]);
    return model({ inputs: { third, first, second }, outputs: { z: dense().apply(x), y } });
  },

  'a sequential model with two inputs'() {
    const inputs = [vector(), vector()];
    const sum = layers.add().apply(inputs.map((each) => dense().apply(each)));
    return sequential([model({ inputs, outputs: sum }), dense()]);
  },

  'a frozen base, and a frozen layer after it'() {
    const base = tower(dense(), dense());
    base.trainable = false;
    const whole = sequential([base, dense(), dense()]);
    whole.getLayer(-1).trainable = false;
    return whole;
  },

  'a masked branch beside a plain one of the same depth'() {
    const x = input({ shape: [4, 3] });
    const recurrent = () => layers.simpleRNN(3, { returnSequences: true });
    const steps = input({ shape: [4, 3] });
    const nested = model({ inputs: steps, outputs: recurrent().apply(steps) });
    const masked = () => layers.masking().apply(dense().apply(x));
    const plain = layers.activation('relu').apply(dense().apply(x));
    const outputs = [recurrent().apply(plain), recurrent().apply(masked()), nested.apply(masked())];
    return model({ inputs: x, outputs });
  },

  'a layer that a wrapper shares'() {
    const [steps, x, shared] = [input({ shape: [4, 3] }), vector(), dense()];
    const outputs = [layers.timeDistributed(shared).apply(steps), shared.apply(x)];
    return model({ inputs: [steps, x], outputs });
  },

  'weights of half precision'() {
    const half = (dtype: tl.DType) => layers.dense(3, { dtype });
    return sequential([vector(), half('float16'), half('bfloat16')]);
  },

  'a class of your own'() {
    return sequential([vector(), new Scale({ offset: 0.5 }), dense()]);
  },
};

/** A batch for each input. Its second step or feature is all zeros, which a mask may hide. */
export function batchFor({ inputs }: tl.keras.KerasModel): tl.Tensor[] {
  return inputs.map(({ shape }, index) => {
    const dims = [2, ...(shape!.slice(1) as number[])];
    const size = dims.reduce((a, b) => a * b);
    const values = Float32Array.from({ length: size }, (_, i) => Math.sin(i + 10 * index));
    return tl.tensor(values, { shape: dims }).withSlice(':, 1', 0);
  });
}

/** By the keys of its signature. */
export function feedsFor(model: tl.Model, batch: readonly tl.Tensor[]): Record<string, tl.Tensor> {
  const keys = Object.keys(model.signatures.serving_default.inputs);
  return Object.fromEntries(keys.map((key, index) => [key, batch[index]]));
}
