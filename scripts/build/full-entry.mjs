// The full entry point as an ES module. It only passes on the exports of other modules, so that a
// bundler skips what a program does not use, and leaves Keras to the loaders that import it on demand.
import { readFileSync } from 'node:fs';

const KERAS_EXPORT = /^export \* as keras from .*$/m;
const PROVIDING = /^provideAll\(\);$/m;

// The function of js/model/full-parts.ts that each of these exports needs.
const PROVIDERS = {
  Graph: 'provideTextAndOpDefs',
  init: 'provideTextAndOpDefs',
  loadModel: 'provideAll',
  OpDef: 'provideTextAndOpDefs',
  opDef: 'provideTextAndOpDefs',
};

/** Must be bundled with the entry points, so that they share its state. */
export const FULL_PARTS = { name: 'full-parts', source: 'model/full-parts.ts' };

export const readForNode = (path) => readFileSync(path, 'utf8').replace(KERAS_EXPORT, '');
export const readForModules = (path) => readForNode(path).replace(PROVIDING, '');

/** An esbuild plugin that gives js/index.ts as one of those reads it. */
export const indexAs = (read) => ({
  name: 'index-as',
  setup({ onLoad }) {
    onLoad({ filter: /[/\\]js[/\\]index\.ts$/ }, ({ path }) => ({
      contents: read(path),
      loader: 'ts',
    }));
  },
});

export function indexFor(target) {
  const provided = Object.entries(PROVIDERS).flatMap(([name, provide]) => [
    `import { ${name} as $${name} } from './core.${target}.js';`,
    `export const ${name} = /* @__PURE__ */ (() => (${provide}(), $${name}))();`,
  ]);
  return `import { provideAll, provideTextAndOpDefs } from './${FULL_PARTS.name}.${target}.js';
export * from './core.${target}.js';
export * as keras from './keras.${target}.js';
${provided.join('\n')}
`;
}
