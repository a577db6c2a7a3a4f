// A TFLite model that is saved or frozen here opens in TensorFlow, with the interpreter's answers.

import * as tl from 'tensorloom';

import { caseNamed, expectAnswers, feedsOf, fileOf } from '../api/support/tflite-cases.js';
import { decode, encodeAll, toBase64, type EncodedTensors } from './support/tensorflow.js';
import { testsWithPython } from './support/with-python.js';

const { jobs, testWithPython } = testsWithPython();

const STATELESS = [
  ...['float16', 'dynamic range', 'int8', 'uint8', 'int16'].map((kind) => `classifier (${kind})`),
  ...['activations', 'images', 'moves'].flatMap((name) => [`${name} (float32)`, `${name} (int8)`]),
  ...['mathematics', 'control_flow', 'suppression'].map((name) => `${name} (float32)`),
  'encoder (dynamic range)',
  'text (flex)',
  'early_forms',
  'embeddings',
  'uint8_layers',
  'detection (regular)',
  'mediapipe_layers',
  'mediapipe_crops',
];
const STATEFUL = ['variables (float32)', 'sequence_lstm (plain)', 'integer_lstm'];

for (const name of [...STATELESS, ...STATEFUL]) {
  testWithPython(name, async (path) => {
    const recorded = caseNamed(name);
    const [run] = recorded.runs;
    using model = await tl.loadModel(fileOf(name));
    const { inputs, outputs } = model.signatures.serving_default;
    const feeds = Object.entries(feedsOf(model, run));
    await model.save(path);
    const args = { path, signature: 'serving_default', feeds: await encodeAll(feeds) };
    const ask = (kind: string, given: object) => jobs.add<EncodedTensors>(kind, given);
    const answers = [ask('run_in_session', args), ask('run_as_object', args)];
    // A frozen graph's tables must be filled by a run of their own.
    if (STATELESS.includes(name) && name !== 'text (flex)') {
      const frozen = ask('run_frozen', {
        binary: toBase64(tl.freeze(model)),
        fetches: Object.fromEntries(Object.entries(outputs).map(([key, each]) => [key, each.name])),
        feeds: await encodeAll(feeds.map(([key, x]) => [inputs[key].name, x])),
      });
      answers.push(frozen);
    }
    return async () => {
      for (const answer of answers)
        await expectAnswers(
          Object.keys(outputs).map((key) => decode(answer()[key])),
          run,
          recorded,
        );
    };
  });
}
