// The rules that a folder of js/ imports only from its own layer and those before it, and that
// modules do not import one another in a circle.
import { posix } from 'node:path';

import ts from 'typescript';

const LAYERS = [
  ['generated', 'base'],
  ['proto', 'files', 'platform'],
  ['wasm'],
  ['registry'],
  ['values'],
  ['run'],
  ['ops'],
  ['variables'],
  ['autodiff'],
  ['trace'],
  ['optimizers'],
  ['checkpoint'],
  ['model', 'keras', 'tflite'],
  ['webgpu'],
  ['cli'],
];

const ENTRY_POINT = 'js/index.ts';
const ENTRY_POINTS = [ENTRY_POINT, 'js/lite.ts'];
const PLATFORMS = ['js/platform/node.ts', 'js/platform/browser.ts'];

// A Tensor has methods that apply ops, and an op gives tensors.
const ALLOWED_CIRCLE = [
  'call-site',
  'dispatch',
  'op-inputs',
  'operand',
  'tensor',
  'tensor-decode',
  'tensor-encode',
  'wire',
].map((name) => `js/values/${name}.ts`);

// An entry point gathers all that comes before webgpu/.
const folderOf = (path) => (ENTRY_POINTS.includes(path) ? 'webgpu' : path.split('/')[1]);
const layerOf = (path) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));

const hasOnlyTypes = (names) => names?.elements?.every((name) => name.isTypeOnly) ?? false;

/** The specifier that `node` imports from, if any, and whether that is only for types. */
function importIn(node) {
  if (ts.isImportDeclaration(node)) {
    const { isTypeOnly, name, namedBindings } = node.importClause ?? {};
    return [node.moduleSpecifier, isTypeOnly || (!name && hasOnlyTypes(namedBindings))];
  }
  if (ts.isExportDeclaration(node)) {
    return [node.moduleSpecifier, node.isTypeOnly || hasOnlyTypes(node.exportClause)];
  }
  if (ts.isImportTypeNode(node)) return [node.argument.literal, true];
  const isDynamic =
    ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
  return isDynamic ? [node.arguments[0], false] : [];
}

function filesNamed(specifier, importer) {
  if (specifier === '#platform') return PLATFORMS;
  if (specifier === 'tensorloom') return [ENTRY_POINT];
  if (!specifier?.startsWith('.')) return [];
  return [posix.join(posix.dirname(importer), specifier).replace(/\.js$/, '.ts')];
}

function importsOf(path, text) {
  const source = ts.createSourceFile(path, text, ts.ScriptTarget.Latest);
  const imports = [];
  const visit = (node) => {
    const [specifier, isTypeOnly] = importIn(node);
    for (const target of filesNamed(specifier?.text, path)) {
      const line = source.getLineAndCharacterOfPosition(specifier.end).line + 1;
      if (target.startsWith('js/')) imports.push({ target, line, isTypeOnly });
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
  return imports;
}

function upwardImports(path, imports) {
  if (layerOf(path) < 0) return [`${path}: not in one of the layers ${LAYERS.flat().join(', ')}`];
  return imports
    .filter(({ target }) => layerOf(target) > layerOf(path))
    .map(({ target, line }) => {
      const reason = `${folderOf(path)}/ comes before ${folderOf(target)}/`;
      return `${path}:${line}: cannot import ${target}: ${reason}`;
    });
}

/** The largest groups of files in which each loads every other. Types load nothing. */
function circles(importsByPath) {
  const loaded = (path) => (importsByPath.get(path) ?? []).filter((each) => !each.isTypeOnly);
  const reachedFrom = new Map();
  for (const path of importsByPath.keys()) {
    const reached = new Set(loaded(path).map(({ target }) => target));
    for (const file of reached) for (const { target } of loaded(file)) reached.add(target);
    reachedFrom.set(path, reached);
  }
  return [...reachedFrom].flatMap(([path, reached]) => {
    const circle = [...reached].filter((file) => reachedFrom.get(file)?.has(path)).sort();
    return circle[0] === path ? [circle] : [];
  });
}

/** One message for each breach. `sources` has the text of every file under js/, by its path. */
export function jsLayerViolations(sources) {
  const importsByPath = new Map([...sources].map(([path, text]) => [path, importsOf(path, text)]));
  return [
    ...[...importsByPath].flatMap(([path, imports]) => upwardImports(path, imports)),
    ...circles(importsByPath)
      .map((circle) => circle.filter((path) => !ALLOWED_CIRCLE.includes(path)))
      .filter((others) => others.length > 0)
      .map((others) => `in a circle of imports: ${others.join(', ')}`),
  ];
}
