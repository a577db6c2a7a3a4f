// Word vectors, learned by skip-gram with negative sampling.

import * as tl from 'tensorloom';

import type { Corpus } from './corpus.js';

export type GradientKind = 'sparse' | 'dense';

export interface Neighbour {
  word: string;
  cosine: number;
}

const DIMENSIONS = 64;
const MAX_NEGATIVES = 16;
const NEIGHBOURS = 8;

export class WordVectors {
  readonly #corpus: Corpus;
  readonly #negatives: number;
  readonly #tables: [vectors: tl.Variable, contexts: tl.Variable, biases: tl.Variable];
  readonly #optimizer = new tl.optimizers.Adagrad({ learningRate: 0.15 });
  // Each becomes one graph, which runs in one call. Both make the same change to the tables.
  readonly #steps = { sparse: this.#traceStep('sparse'), dense: this.#traceStep('dense') };

  constructor(corpus: Corpus) {
    const rows = corpus.words.length;
    this.#corpus = corpus;
    // They are drawn without repeats, so a small vocabulary has room for few.
    this.#negatives = Math.min(MAX_NEGATIVES, Math.floor(rows / 2));
    this.#tables = [
      tl.variable(() => tl.initializers.randomUniform()([rows, DIMENSIONS])),
      tl.variable(() => tl.zeros([rows, DIMENSIONS])),
      tl.variable(() => tl.fill([rows], -Math.log(this.#negatives))),
    ];
  }

  /** Returns the mean loss, and the rows of the word table that the gradient has. */
  step(kind: GradientKind, words: Int32Array, contexts: Int32Array) {
    return tl.tidy(() => {
      const [loss, rows] = this.#steps[kind](tl.tensor(words), tl.tensor(contexts));
      return { loss: (loss.array() as number) / words.length, rows: rows.data() as Int32Array };
    });
  }

  /** For each of these rows, the words whose vectors point most nearly the same way. */
  neighbours(ids: number[]): Neighbour[][] {
    const { words } = this.#corpus;
    return tl.tidy(() => {
      const units = this.#unitVectors();
      const cosines = tl.matmul(tl.gather(units, ids), units, { transposeB: true });
      const { values, indices } = tl.topK(cosines, Math.min(NEIGHBOURS + 1, words.length));
      const best = values.array() as number[][];
      // The nearest is the word itself.
      return (indices.array() as number[][]).map((row, i) =>
        row.map((id, j) => ({ word: words[id], cosine: best[i][j] })).slice(1),
      );
    });
  }

  /** The files of a SavedModel from words to unit vectors. An unknown word gives zeros. */
  async save(): Promise<Map<string, Uint8Array>> {
    const { words } = this.#corpus;
    using table = tl.variable(() => this.#unitVectors(), { name: 'vectors' });
    using lookUp = tl.trace(
      (asked: tl.Tensor) => {
        const matches = tl.equal(tl.expandDims(asked, 1), words);
        return { vectors: tl.matmul(tl.cast(matches, 'float32'), table) };
      },
      { inputSignature: [{ name: 'words', dtype: 'string', shape: [null] }] },
    );
    return await tl.saveModel(lookUp, { assets: { 'vocabulary.txt': `${words.join('\n')}\n` } });
  }

  dispose(): void {
    for (const each of [...Object.values(this.#steps), this.#optimizer, ...this.#tables])
      each.dispose();
  }

  #unitVectors(): tl.Tensor {
    const [vectors] = this.#tables;
    return tl.l2Normalize(tl.sub(vectors, tl.reduceMean(vectors, { axis: 0 })), { axis: 1 });
  }

  #traceStep(kind: GradientKind) {
    return tl.trace((words: tl.Tensor, contexts: tl.Tensor) => {
      const [vectors, contextVectors, biases] = this.#tables;
      const negatives = tl.random.fixedUnigramCandidateSampler(
        contexts,
        this.#negatives,
        this.#corpus.counts,
        { distortion: 0.75 },
      );
      const { value, grads } = tl.valueAndGrads(() => {
        const inputs = tl.gather(vectors, words);
        return tl.reduceSum(
          tl.nceLoss(contextVectors, biases, contexts, inputs, negatives, { subtractLogQ: false }),
        );
      }, this.#tables);
      const applied =
        kind === 'sparse' ? grads : grads.map((slices) => tl.convertToTensor(slices!));
      this.#optimizer.applyGradients(applied.map((gradient, at) => [gradient, this.#tables[at]]));
      return [value, (grads[0] as tl.IndexedSlices).indices];
    });
  }
}
