// Node's code is in parts, so that a program without Keras or TFLite neither parses nor runs theirs.
// Each part lists the modules that the others import, and is asked for them by their paths.
import { join, relative, sep } from 'node:path';

import { root } from '../lib/paths.mjs';

const JS = join(root, 'js');
const MARK = 'other-part:';

/** Folders of js/ that are each a part. All the rest is in the part named `bundle`. */
export const LAZY_PARTS = ['keras', 'tflite'];

const inJs = (path) => relative(JS, path).replaceAll(sep, '/');

export const partOf = (path) => LAZY_PARTS.find((name) => path.startsWith(`${name}/`)) ?? 'bundle';
export const fileOfPart = (part) => `node-${part}.cjs`;

/** Leaves out what lies in another part, and adds those paths to `wanted`. */
export const withoutOtherParts = (wanted) => ({
  name: 'without-other-parts',
  setup({ onResolve }) {
    onResolve({ filter: /^(\.|#platform$)/ }, ({ path, importer, resolveDir }) => {
      if (!importer.startsWith(JS + sep)) return undefined;
      const target = path === '#platform' ? 'platform/node.js' : inJs(join(resolveDir, path));
      if (partOf(target) === partOf(inJs(importer))) return undefined;
      wanted.add(target);
      return { path: `${MARK}${fileOfPart(partOf(target))}:${target}`, external: true };
    });
  },
});

/** The code that gives the other parts these modules. */
export const offer = (paths) =>
  `exports.modules = {${[...paths].sort().map((path) => `'${path}': () => require('./${path}')`)}};`;

/** Has a part's code take the modules that it lacks from the others. */
export const takingFromOthers = (code) =>
  `${code.replaceAll(`require("${MARK}`, 'fromOtherPart("')}
function fromOtherPart(place) {
  const [file, path] = place.split(':');
  return (fromOtherPart[path] ??= require('./' + file).modules[path]());
}
`;
