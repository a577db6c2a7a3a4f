// Types that are looser in the published declarations than they are inside the library.

interface Marks {
  /** @internal */
  readonly isSource: true;
}

/**
 * `Usual` for users, who know their own tensors' dtypes and ranks. The library's own code, which
 * must handle every case, sees `Exact`.
 */
export type Published<Usual, Exact> = Marks extends { isSource: true } ? Exact : Usual;
