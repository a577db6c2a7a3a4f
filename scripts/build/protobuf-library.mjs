// An esbuild plugin that keeps the parts of @bufbuild/protobuf apart, so that a page downloads the
// text parser only with a model that is text.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { root } from '../lib/paths.mjs';

const LIBRARY = join(root, 'node_modules', '@bufbuild', 'protobuf', 'dist', 'esm');
const namespace = 'protobuf-index';

const read = (path) => readFileSync(path, 'utf8');
const declaredIn = (path) =>
  read(path).match(/(?<=^export (const|var|class|function\*?) )\w+/gm) ?? [];

/** The lines of an index file that export something that `importer` names. */
function narrowed(index, importer) {
  const words = new Set(read(importer).match(/\w+/g));
  const lines = read(index).matchAll(/^export (\*|\{[^}]*\}) from "(.+)";/gm);
  const namesOf = ([, list, file]) =>
    list === '*' ? declaredIn(join(dirname(index), file)) : list.match(/\w+/g);
  const used = [...lines].filter((line) => namesOf(line).some((name) => words.has(name)));
  return used.map(([line]) => line).join('\n');
}

export const protobufInParts = {
  name: 'protobuf-in-parts',
  setup({ onResolve, onLoad }) {
    // Whatever imports an index shares a chunk with all that it exports, so each gets its own.
    onResolve({ filter: /^@bufbuild\/protobuf(\/reflect|\/wire)?$/ }, ({ path, importer }) => {
      const index = join(LIBRARY, path.split('/')[2] ?? '', 'index.js');
      const name = `${path} for ${importer.slice(root.length)}`;
      return { namespace, path: name, pluginData: { index, importer }, sideEffects: false };
    });
    onLoad({ filter: /./, namespace }, ({ pluginData: { index, importer } }) => ({
      contents: narrowed(index, importer),
      resolveDir: dirname(index),
    }));
  },
};
