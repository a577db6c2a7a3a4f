// Cloudflare Workers with a compatibility date before May 2025 have no weak references. There, only
// disposing frees an object.

export interface Weak<T> {
  deref(): T | undefined;
}

export function weakRef<T extends object>(target: T): Weak<T> {
  return typeof WeakRef === 'function' ? new WeakRef(target) : { deref: () => target };
}

export function createFinalizers<T>(
  finalize: (held: T) => void,
): Pick<FinalizationRegistry<T>, 'register' | 'unregister'> {
  if (typeof FinalizationRegistry === 'function') return new FinalizationRegistry(finalize);
  return { register() {}, unregister: () => false };
}
