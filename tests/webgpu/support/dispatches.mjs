import { countCalls } from './calls.mjs';

/** Those of a second run of what gives a tensor. */
export async function dispatchesOf(run) {
  await run().read();
  return (await countCalls(() => run().read())).dispatchWorkgroups;
}
