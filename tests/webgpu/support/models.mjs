// Makes a fixture's recorded calls with runAsync, on any device.
import { callsOf } from '../../api/support/models.ts';
import { decode, expectRecorded } from '../../api/support/recorded.ts';

export const feedsOf = ({ inputs }) =>
  new Map(Object.entries(inputs).map(([key, value]) => [key, decode(value)]));

export async function expectAnswersAsync(model, name) {
  for (const call of callsOf(name)) {
    const results = await model.runAsync(feedsOf(call), call.options);
    for (const [key, recorded] of Object.entries(call.outputs)) {
      await expectRecorded(await results[key].toCpu(), recorded, `${name} ${key}`);
    }
  }
}
