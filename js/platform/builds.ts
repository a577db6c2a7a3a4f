// The package's WebAssembly builds, and which of them suits this engine.

const BUILDS = ['simd', 'simd-threads', 'relaxed', 'relaxed-threads'] as const;

/** A WebAssembly build: with SIMD or relaxed SIMD, and without or with threads. */
export type Build = (typeof BUILDS)[number];

export function checkBuild(name: unknown, what: string): Build {
  if (BUILDS.includes(name as Build)) return name as Build;
  throw new TypeError(`${what} must be one of ${BUILDS.join(', ')}, but is ${String(name)}`);
}

// (module (func (param v128) (result v128)
//   (f32x4.relaxed_madd (local.get 0) (local.get 0) (local.get 0))))
const RELAXED_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0, 10, 13, 1, 11, 0, 32, 0, 32,
  0, 32, 0, 253, 133, 2, 11,
];

export function bestBuild(threads: number): Build {
  const simd = WebAssembly.validate(Uint8Array.from(RELAXED_PROBE)) ? 'relaxed' : 'simd';
  return threads > 1 ? `${simd}-threads` : simd;
}
