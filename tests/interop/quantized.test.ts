// TensorFlow runs the public ops that spell those of quantized models.

import * as tl from 'tensorloom';

import { expectSameLevels, traceUse, USES } from '../api/support/quantized-nodes.js';
import { caseNamed, expectAnswers, feedsOf, fileOf } from '../api/support/tflite-cases.js';
import { decode, encodeAll, toBase64, type EncodedTensors } from './support/tensorflow.js';
import { testsWithPython } from './support/with-python.js';

const { jobs, testWithPython } = testsWithPython();

// These come first, since opening such a file brings the code that spells the ops.
for (const name of ['classifier (int8)', 'classifier (uint8)', 'encoder (dynamic range)']) {
  testWithPython(`the SavedModel of the ${name}`, async (path) => {
    const recorded = caseNamed(name);
    const [run] = recorded.runs;
    using model = await tl.loadModel(fileOf(name));
    await model.save(path);
    const feeds = await encodeAll(Object.entries(feedsOf(model, run)));
    const args = { path, signature: 'serving_default', feeds };
    const answer = jobs.add<EncodedTensors>('run_as_object', args);
    const keys = Object.keys(model.signatures.serving_default.outputs);
    return () =>
      expectAnswers(
        keys.map((key) => decode(answer()[key])),
        run,
        recorded,
      );
  });
}

for (const name of Object.keys(USES)) {
  testWithPython(name, async () => {
    const { x, y, traced } = traceUse(name);
    const args = { binary: toBase64(tl.freeze(traced)), fetches: { y: 'y:0' } };
    traced.dispose();
    const answer = jobs.add<EncodedTensors>('run_frozen', {
      ...args,
      feeds: await encodeAll([['x:0', x]]),
    });
    return () => expectSameLevels(decode(answer().y), y);
  });
}
