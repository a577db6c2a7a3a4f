// Loops that never dispose a tensor, and never let the event loop turn. For Node and for pages.

const FRAME_SIZE = 2 ** 20;

/** Each loop forgets `numFrames` times 4 MB. Returns how many results were wrong. */
export async function runFrameLoops(tl, numFrames) {
  const double = (x) => tl.add(x, x);
  const graph = new tl.Graph();
  graph.asDefault(() => tl.identity(double(tl.placeholder('float32', { name: 'x' }))));
  const model = await tl.loadModel(graph.toGraphDef());
  const traced = tl.trace(double);
  const frame = tl.range(0, FRAME_SIZE, { dtype: 'float32' });
  const steps = [
    () => model.run({ x: frame })['Identity:0'],
    () => double(frame),
    () => traced(frame),
  ];

  let numWrong = 0;
  const check = (y, i) => void (tl.gather(y, i).array() === 2 * i || numWrong++);
  const first = double(frame);
  for (const step of steps) for (let i = 0; i < numFrames; i++) check(step(), i);
  for (let i = 0; i < numFrames; i++) check(await double(frame), i);
  check(first, FRAME_SIZE - 1);
  return numWrong;
}
