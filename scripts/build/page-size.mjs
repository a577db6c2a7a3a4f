// The JavaScript that a page downloads to classify a picture with one of the entry points.
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';

import { build } from 'esbuild';

import { root } from '../lib/paths.mjs';
import { GRAPH_LOADERS, withImports } from './lite-chunks.mjs';

const pageFor = (entry) => `
  import * as tl from '${entry}';
  const model = await tl.loadModel('model/');
  const pixels = tl.image.resize(tl.image.fromPixels(document.images[0]), [224, 224]);
  const { scores } = tl.tidy(() => model.run(tl.expandDims(tl.div(pixels, 255), 0)));
  console.log(tl.topK(tl.softmax(scores), 5).indices.array());`;

/** Its bytes when bundled, minified and gzipped, with the largest of the graph loaders. */
export async function pageScriptBytes(entry) {
  const { metafile, outputFiles } = await build({
    absWorkingDir: root,
    stdin: { contents: pageFor(entry), resolveDir: root },
    // Without it, `tensorloom` is the sources.
    tsconfigRaw: {},
    conditions: ['module', 'production'],
    bundle: true,
    minify: true,
    splitting: true,
    format: 'esm',
    outdir: 'page',
    write: false,
    metafile: true,
  });
  const { outputs } = metafile;
  const bytesOf = (output) =>
    gzipSync(outputFiles.find(({ path }) => basename(path) === basename(output)).contents).length;
  const bytesWith = (loader) => {
    const isLoader = new RegExp(`^dist/${loader}-[A-Z0-9]+\\.`);
    const chunk = Object.keys(outputs).find((name) => isLoader.test(outputs[name].entryPoint));
    return withImports(['page/stdin.js', chunk], outputs).reduce(
      (sum, name) => sum + bytesOf(name),
      0,
    );
  };
  return Math.max(...GRAPH_LOADERS.map(bytesWith));
}
