// jax-js on its WebAssembly backend. It has threads only on an isolated page.
import { defaultDevice, init, jit, lax, nn, numpy as np, valueAndGrad } from '@jax-js/jax';

await init('wasm');
defaultDevice('wasm');

export const label = 'jax-js';
export { jit, lax, nn, np, valueAndGrad };

const residents = [];

/** An array that lasts as long as the workload. Ops consume their operands, so pass its `ref`. */
export function resident(values, shape) {
  residents.push(np.array(values, { shape }));
  return residents.at(-1);
}

/** Anything else with a `dispose()` that lasts as long as the workload. */
export function keepResident(owner) {
  residents.push(owner);
  return owner;
}

export function releaseResidents() {
  for (const array of residents.splice(0)) array.dispose();
}

/** Two ways to do the work: `use` is given `fn` as it is, and compiled. */
export function eagerAndCompiled(fn, use) {
  const compiled = jit(fn);
  residents.push(compiled);
  return { eager: () => use(fn), jit: () => use(compiled) };
}
