// Tensorloom as it was last built.
import * as tl from '../../dist/index.mjs';
import { build, setting } from '../lib/setting.mjs';

await tl.init({ build, threads: setting.threads });
if (tl.runtimeInfo().build !== build) throw new Error(`dist/ lacks the build ${build}`);

export { OURS as label } from '../lib/labels.mjs';
export { tl };

const residents = [];

/** A tensor that lasts as long as the workload. */
export function resident(values, shape) {
  residents.push(tl.tensor(values, { shape }));
  return residents.at(-1);
}

/** Anything else with a `dispose()` that lasts as long as the workload. */
export function keepResident(owner) {
  residents.push(owner);
  return owner;
}

export function releaseResidents() {
  for (const tensor of residents.splice(0)) tensor.dispose();
}

/** The values of the tensor that `compute` returns. Frees all that it made. */
export function read(compute) {
  return tl.tidy(() => compute().data());
}
