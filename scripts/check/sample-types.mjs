// Compiles the samples of the manual as strict TypeScript, against the package's declarations.
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import ts from 'typescript';

import { asDynamicImport, parse, samplesOf } from '../../tests/docs/support/program.mjs';
import { listFiles } from '../lib/files.mjs';
import { root } from '../lib/paths.mjs';
import { ScriptError, main } from '../lib/process.mjs';

const OPTIONS = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  types: ['node'],
};

/** What samples that are not run may take as given, and what users write that no sample shows. */
const OTHER_FILES = ['tests/docs/setup/given.d.ts', 'tests/docs/user-types.ts'];

const read = (path) => readFileSync(join(root, path), 'utf8');

/** A sample with its imports made dynamic and its exports local, on the same lines. */
function asBlock(code) {
  return parse(code).statements.reduceRight((text, statement) => {
    const [start, old] = [statement.getStart(), statement.getText()];
    const replaced = ts.isImportDeclaration(statement)
      ? importInBlock(statement) + old.replace(/[^\n]/g, '')
      : old
          .replace(/^export default (?!(async )?function \w|class \w)/, 'void ')
          .replace(/^export (default )?/, '');
    return text.slice(0, start) + replaced + text.slice(statement.end);
  }, code);
}

// `tl` stays a namespace, since samples name types through it.
function importInBlock(statement) {
  const isWhole = /^import \* as tl from 'tensorloom'/.test(statement.getText());
  return isWhole ? '' : asDynamicImport(statement);
}

/**
 * A module in which each sample is on the lines that it has in the page. One that runs is a block
 * inside the one before, as in tests/docs, and any other is a block apart.
 */
function moduleOf(page) {
  const samples = samplesOf(read(page)).filter(
    ({ isScript, code }) => isScript && !code.startsWith('// TensorFlow.js'),
  );
  const setup = `tests/docs/setup/${basename(page, '.md')}.mjs`;
  const given = existsSync(join(root, setup)) ? read(setup) : '';
  let text = '';
  for (const { code, line, runs } of samples) {
    text += '\n'.repeat(line - text.split('\n').length) + `{${asBlock(code)}${runs ? '' : '}'}`;
  }
  const ends = '}'.repeat(samples.filter(({ runs }) => runs).length);
  return `import * as tl from 'tensorloom'; async function samples() {${text}${ends}}\n${given}`;
}

function castsIn(node, found = []) {
  const isCast = ts.isAssertionExpression(node) || ts.isNonNullExpression(node);
  if (isCast || node.kind === ts.SyntaxKind.AnyKeyword) found.push(node);
  node.forEachChild((child) => void castsIn(child, found));
  return found;
}

function describe(file, start, message) {
  const line = file ? file.getLineAndCharacterOfPosition(start).line + 1 : 0;
  const path = file?.fileName.slice(root.length + 1).replace(/\.md\.ts$/, '.md');
  return `${path}:${line}: ${ts.flattenDiagnosticMessageText(message, '\n')}`;
}

await main(() => {
  const pages = ['README.md', ...listFiles('docs', /\.md$/)];
  const modules = new Map(pages.map((page) => [join(root, `${page}.ts`), moduleOf(page)]));
  const host = ts.createCompilerHost(OPTIONS);
  host.readFile = (path) => modules.get(path) ?? ts.sys.readFile(path);
  const paths = [...modules.keys(), ...OTHER_FILES.map((path) => join(root, path))];
  const program = ts.createProgram(paths, OPTIONS, host);
  const faults = [
    ...ts
      .getPreEmitDiagnostics(program)
      .map(({ file, start, messageText }) => describe(file, start, messageText)),
    ...[...modules.keys()]
      .flatMap((path) => castsIn(program.getSourceFile(path)))
      .map((node) => describe(node.getSourceFile(), node.getStart(), 'A sample needs no cast.')),
  ];
  if (faults.length > 0) throw new ScriptError(`Samples do not compile:\n${faults.join('\n')}`);
});
