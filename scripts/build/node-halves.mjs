// Node's code is two files, so that a program without Keras or TFLite does not parse that half.
// Each half lists the modules that the other imports, and is asked for them by their paths.
import { join, relative, sep } from 'node:path';

import { root } from '../lib/paths.mjs';

const JS = join(root, 'js');
const MARK = 'other-half:';

const inJs = (path) => relative(JS, path).replaceAll(sep, '/');
const isInSecondHalf = (path) => /^(keras|tflite)\//.test(path);

/** Leaves out what lies in the other half, and adds those paths to `wanted`. */
export const withoutOtherHalf = (wanted) => ({
  name: 'without-other-half',
  setup({ onResolve }) {
    onResolve({ filter: /^(\.|#platform$)/ }, ({ path, importer, resolveDir }) => {
      if (!importer.startsWith(JS + sep)) return undefined;
      const target = path === '#platform' ? 'platform/node.js' : inJs(join(resolveDir, path));
      if (isInSecondHalf(target) === isInSecondHalf(inJs(importer))) return undefined;
      wanted.add(target);
      return { path: MARK + target, external: true };
    });
  },
});

/** The code that gives the other half these modules. */
export const offer = (paths) =>
  `exports.modules = {${[...paths].sort().map((path) => `'${path}': () => require('./${path}')`)}};`;

/** Has a half's code take the modules that it lacks from `file`. */
export const takingFrom = (file) => (code) =>
  `${code.replaceAll(`require("${MARK}`, 'fromOtherHalf("')}
function fromOtherHalf(path) {
  return (fromOtherHalf[path] ??= require('./${file}').modules[path]());
}
`;
