// Random networks over images, dense in the patterns that the planner rewrites and their near misses.

import * as tl from 'tensorloom';

/** The same sequence for the same seed. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = (seed * 7919 + 104729) % (2 ** 31 - 1);
  }

  below(limit: number): number {
    this.#state = (this.#state * 48271) % (2 ** 31 - 1);
    return Math.floor((this.#state / 2 ** 31) * limit);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** An eager tensor of values in [low, low + 1). */
  tensor(shape: readonly number[], low = -0.5): tl.Tensor {
    const values = new Float32Array(shape.reduce((a, b) => a * b, 1));
    return tl.tensor(
      values.map(() => low + this.below(1000) / 1000),
      { shape: [...shape] },
    );
  }
}

/** A graph's tensor of shape [batch, side, side, channels]. */
interface Images {
  x: tl.Tensor;
  side: number;
  channels: number;
}

export class RandomGraph {
  readonly graph = new tl.Graph();
  readonly inputs: Images[] = [];
  readonly values: Images[] = [];
  /** With the least value that each may hold. */
  readonly variables: { variable: tl.Variable; low: number }[] = [];
  readonly #dice: Dice;

  /** `batch` is what the inputs declare. */
  constructor(dice: Dice, batch: number | null) {
    this.#dice = dice;
    const [side, channels] = [dice.pick([1, 4, 8]), dice.pick([1, 3, 8, 50])];
    const shape = dice.below(6) > 0 ? [batch, side, side, channels] : undefined;
    for (let i = 0; i < 2; i++) {
      const x = this.graph.asDefault(() => tl.placeholder('float32', { shape }));
      this.inputs.push({ x, side, channels });
    }
    this.values.push(...this.inputs);
    for (let count = 4 + dice.below(24); count > 0; count--) {
      const from = dice.below(5) > 0 ? this.values.at(-1)! : dice.pick(this.values);
      this.values.push(dice.below(4) === 0 ? this.#product(from) : this.#follower(from));
    }
  }

  dispose(): void {
    this.graph.dispose();
    for (const { variable } of this.variables) variable.dispose();
  }

  #weights(shape: readonly number[], low = -0.5): tl.Tensor | tl.Variable {
    const value = this.#dice.tensor(shape, low);
    if (this.#dice.below(2) === 0) return value;
    this.variables.push({ variable: tl.variable(value), low });
    return this.variables.at(-1)!.variable;
  }

  /** A product, squashed if need be so that values stay near 1. */
  #product({ x, side, channels }: Images): Images {
    const dice = this.#dice;
    const outputs = dice.pick([1, 3, 8, channels, channels]);
    const kind = dice.below(8);
    const isDepthwise = kind === 0;
    const taps = kind < 4 ? dice.pick([1, 3]) : 1;
    const multiplier = dice.pick([1, 1, 2]);
    const isFlipped = kind === 4;
    const matrix = isFlipped ? [outputs, channels] : [channels, outputs];
    const w = this.#weights(
      kind < 4 ? [taps, taps, channels, isDepthwise ? multiplier : outputs] : matrix,
    );
    const convolve = isDepthwise ? tl.depthwiseConv2d : tl.conv2d;
    const [before, even] = [dice.below(taps), side + (side % 2)];
    const around = [before, taps - 1 - before];
    const product = this.graph.asDefault(() => {
      const input = tl.tanh(x);
      if (kind < 2) return convolve(tl.pad(input, [[0, 0], around, around, [0, 0]]), w);
      if (kind === 2) return convolve(input, w, { padding: 'SAME' });
      if (kind === 3) {
        const [pads, crops] = [
          [taps - 1, taps - 1 + even - side],
          [0, even - side],
        ];
        const blocks = convolve(tl.spaceToBatch(input, [2, 2], [pads, pads]), w);
        return tl.batchToSpace(blocks, [2, 2], [crops, crops]);
      }
      if (kind === 4) return tl.matmul(input, w, { transposeB: true });
      if (kind === 5) return tl.einsum('abcd,de->abce', input, w);
      if (kind === 6) return tl.matmul(tl.transpose(input, { perm: [0, 2, 1, 3] }), w);
      const rows = tl.matmul(tl.reshape(input, [-1, channels]), w);
      return tl.reshape(rows, tl.concat([tl.shape(input).slice(':3'), [outputs]], 0));
    });
    return { x: product, side, channels: isDepthwise ? channels * multiplier : outputs };
  }

  #follower(from: Images): Images {
    const dice = this.#dice;
    const { x, side, channels } = from;
    const alike = this.values.filter((each) => each.side === side && each.channels === channels);
    const perChannel = [[channels], [channels], [1, 1, 1, channels], [], [1]];
    const shape = dice.pick([...perChannel, [side, 1], [side, channels], [side, 1, channels]]);
    const operand = dice.below(3) === 0 ? dice.pick(alike).x : this.#weights(shape);
    const [a, b] = dice.below(3) === 0 ? [operand, x] : [x, operand];
    const [bias, positive] = [this.#weights([channels]), this.#weights([channels], 0.5)];
    const swap = { perm: [0, 1, 3, 2] };
    const follow = dice.pick([
      () => tl.add(a, b),
      () => tl.add(a, b),
      () => tl.sub(a, b),
      () => tl.mul(a, tl.sigmoid(b)),
      () => tl.mul(x, positive),
      () => tl.maximum(a, b),
      () => tl.biasAdd(x, bias),
      () => dice.pick([tl.relu, tl.relu6, tl.leakyRelu, tl.gelu, tl.silu, tl.negative])(x),
      () => dice.pick([tl.relu, tl.relu6, tl.leakyRelu, tl.gelu, tl.silu, tl.negative])(x),
      () => tl.batchNormalization(x, bias, positive, { scale: positive, offset: bias }),
      () => {
        const inputs = { x, scale: positive, offset: bias, mean: bias, variance: positive };
        return tl.rawOps.FusedBatchNormV3({ ...inputs, is_training: false }).y;
      },
      () => tl.layerNormalization(x, { scale: positive, offset: bias, epsilon: 0.1 }),
      () => tl.transpose(tl.transpose(x, swap), swap),
      () => tl.reshape(x, tl.shape(x)),
      () => tl.matmul(tl.tanh(tl.matmul(x, tl.transpose(tl.tanh(x), swap))), tl.tanh(x)),
    ]);
    return { ...from, x: this.graph.asDefault(follow) };
  }
}
