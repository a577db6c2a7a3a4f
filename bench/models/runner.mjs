// Runs a file of build/bench-models in Tensorloom, on an input that comes from JavaScript.
import { urlOf } from './files.mjs';

/** Gives the values of the first of `outputs`, having read them all. */
export async function tensorloomRunner({ tl, keepResident }, path, { values, shape }, outputs) {
  const model = keepResident(await tl.loadModel(urlOf(path)));
  const [key] = Object.keys(model.signatures.serving_default.inputs);
  return () =>
    tl.tidy(() => {
      const results = model.run({ [key]: tl.tensor(values, { shape }) }, { outputs });
      return Object.values(results).map((result) => result.data())[0];
    });
}
