// What each of `tl.initializers` was made from, so that a layer's config can name it.

export interface InitializerSettings {
  /** Its class in Keras. */
  readonly className: string;
  readonly settings: object;
}

const known = new WeakMap<object, InitializerSettings>();

export const settingsOf = (initializer: object) => known.get(initializer);

/** Returns `initializer`. */
export function described<T extends object>(className: string, settings: object, initializer: T) {
  known.set(initializer, { className, settings: { ...settings } });
  return initializer;
}
