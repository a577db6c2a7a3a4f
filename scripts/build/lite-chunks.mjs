// esbuild plugins that arrange the modules of a browser's bundle for a small first download.
// A user's bundler drops unused declarations, but loads a file whole or not at all.
import { readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

import { root } from '../lib/paths.mjs';

const JS = join(root, 'js');
const OPS = join(JS, 'ops') + sep;
const LITE = join(JS, 'lite.ts');
const namespace = 'lite';

const sourceOf = (folder, path) => join(folder, path).replace(/\.js$/, '.ts');

/**
 * Lite gets a copy of its own of the op functions, which hold no state. Were they shared with
 * Keras, a page would download all that Keras uses, in case it ever opens such a file.
 */
export const opsApartForLite = {
  name: 'ops-apart-for-lite',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\./ }, (args) => {
      const path = sourceOf(args.resolveDir, args.path);
      const isFromLite = args.importer === LITE || args.namespace === namespace;
      return isFromLite && path.startsWith(OPS)
        ? { namespace, path: path.slice(JS.length + 1), sideEffects: false }
        : undefined;
    });
    onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: readFileSync(join(JS, path)),
      loader: 'ts',
      resolveDir: dirname(join(JS, path)),
    }));
  },
};

export const GRAPH_LOADERS = ['saved-model', 'tfjs-model', 'frozen-graph'];
const COMMON = 'common-modules';

/** Those of esbuild's `outputs`, and then all that they import at once. */
export function withImports(names, outputs) {
  const files = new Set(names);
  for (const name of files) {
    for (const { path, kind, external } of outputs[name].imports) {
      if (kind === 'import-statement' && !external) files.add(path);
    }
  }
  return [...files];
}

/** The sources that are loaded with an entry point, and are not in its own file. */
function loadedWith(entryPoint, outputs) {
  const own = Object.keys(outputs).find((name) => outputs[name].entryPoint === entryPoint);
  return withImports([own], outputs)
    .slice(1)
    .flatMap((name) => Object.keys(outputs[name].inputs));
}

/**
 * Puts what every page with a model needs into one file, which compresses better than a dozen.
 * esbuild joins the modules that the same entry points import, so all are made to import these.
 * `outputs` are those of a bundle without this plugin, and `read` gives an entry point's source.
 */
export function commonModulesTogether({ outputs }, read) {
  const [first, ...others] = GRAPH_LOADERS.map((name) =>
    loadedWith(`js/model/load/${name}.ts`, outputs),
  );
  const ofLoaders = first.filter((source) => others.every((sources) => sources.includes(source)));
  const common = [...loadedWith('js/lite.ts', outputs), ...ofLoaders].filter(
    (source) => !source.includes(':'),
  );
  const entryPoints = Object.values(outputs).flatMap(({ entryPoint }) =>
    entryPoint?.startsWith('js/') ? join(root, entryPoint) : [],
  );
  return {
    name: COMMON,
    setup({ onResolve, onLoad }) {
      onResolve({ filter: new RegExp(`^${COMMON}$`) }, () => ({ namespace: COMMON, path: 'all' }));
      onLoad({ filter: /./, namespace: COMMON }, () => ({
        contents: common.map((source) => `export {} from './${source}';`).join('\n'),
        resolveDir: root,
      }));
      onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) =>
        entryPoints.includes(path)
          ? { contents: `${read(path)}\nimport '${COMMON}';`, loader: 'ts' }
          : undefined,
      );
    },
  };
}
