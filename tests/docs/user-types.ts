// What users write beyond the manual's samples. It is only compiled, by `npm run typecheck`.
import * as tl from 'tensorloom';

export async function results(model: tl.Model) {
  const { y } = model.run({ x: [[1, 2]] });
  const [rows, columns] = y.shape;
  tl.reshape(y, [rows * columns, y.size / y.rank, ...y.shape.slice(2)]);
  tl.zeros(y.shape);
  y.item().toFixed(2);
  y.item<string>().toUpperCase();
  const label: string = y.item();
  const matrix: number[][] = y.array();
  y.array<number[][]>()[0].map((score) => score.toFixed(2));
  const floats: Float32Array = y.data();
  const ids: Int32Array = await y.read();
  const scores = y.data();
  const best = scores.indexOf(Math.max(...scores));
  Array.from(scores).map((score) => score * 2);
  scores.reduce((sum, score) => sum + score, 0);
  for (const score of await y.read()) if (score > 0.5) tl.tensor(scores);
  // @ts-expect-error A type that is named is checked.
  y.item<number>().toUpperCase();
  // @ts-expect-error No tensor gives these.
  y.array<Date[]>();
  // @ts-expect-error The elements are flat, and in an array.
  y.data().toFixed(2);
  // @ts-expect-error A size is a number.
  y.shape[0].toUpperCase();
  return [label, matrix[0][best] + y.array()[0][0] + floats[0] + ids[0] + scores[0]];
}

/** Casts and checks, which the results' types must go on allowing. */
export async function carefully(
  x: tl.Tensor,
  gradient: tl.Gradient,
  step: (x: tl.Tensor) => tl.Tensor,
) {
  const traced: tl.TracedFunction<[tl.Tensor], tl.Tensor> = tl.trace(step);
  const [data, elements, shape] = [x.data(), x.array(), x.shape as number[]];
  const typed = [data as Int32Array, data as string[], (await x.read()) as Float32Array];
  const cast = [x.array() as string[][], x.array() as number, elements as bigint, x.shape!];
  const isKnown = x.shape !== null && !x.shape.includes(null) && x.shape[0] !== null;
  const width = Array.isArray(data) ? data[0].length : data.byteLength;
  const isSet = x.array() === true || x.array() === 1n || data[0] === 'a';
  const rows = gradient instanceof tl.IndexedSlices ? gradient.values : gradient?.slice('0');
  return [typed, cast, isKnown, width, isSet, rows, traced, x.size ?? shape[0]];
}

export function training(weights: tl.Variable, x: tl.Tensor) {
  const loss = tl.trace((input) => tl.reduceSum(tl.mul(input, weights)));
  const { value, grads } = tl.valueAndGrads(() => loss(x), [weights]);
  weights.assignSub(tl.mul(grads[0], 0.1 / weights.shape[0]));
  new tl.optimizers.SGD().applyGradients([[grads[0], weights]]);
  using tape = new tl.GradientTape();
  const slope = tape.gradient(
    tape.record(() => tl.square(weights)),
    weights,
  );
  const rows = tl.trace((input) => input.shape[0])(x);
  const step = tl.trace((input: tl.Tensor, scale: number) => tl.mul(input, scale));
  // @ts-expect-error The scale is a number.
  step(x, 'twice');
  return tl.tidy(() => value.item() + grads[0].array()[0] + slope.item() + rows);
}

export async function keras(url: string) {
  const fromFile = await tl.loadModel(`${url}/model.keras`);
  const named: tl.keras.KerasModel = await tl.loadModel(url);
  await tl.loadModel(url, { customObjects: { half: (x) => tl.div(x, 2) } });
  const pictures = tl.zeros([1, ...fromFile.input.shape.slice(1)]);
  return named.predict(pictures).item() * 2;
}
