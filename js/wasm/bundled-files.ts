// The `.wasm` files that esbuild has copied. scripts/build/esbuild-entries.mjs reports them here.

interface BundledFiles {
  /** Each gives the path of the copy, which may be relative to the script. */
  paths: Record<string, () => unknown>;
  script: string | undefined;
}

let bundled: BundledFiles | undefined;

/** @internal */
export function noteBundledFiles(paths: BundledFiles['paths'], script: string | undefined): void {
  bundled = { paths: { ...bundled?.paths, ...paths }, script };
}

/** @internal */
export function bundledUrl(fileName: string): string | undefined {
  try {
    const path = bundled?.paths[fileName]();
    return typeof path === 'string' ? new URL(path, bundled?.script).href : undefined;
  } catch {
    // Another bundler, which has left `require` as it was.
    return undefined;
  }
}
