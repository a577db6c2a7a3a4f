// Turns the code samples of a Markdown page into one program.
import { transformSync } from 'esbuild';
import ts from 'typescript';

/** The first line of a sample that needs a page, a bundler or another library. */
const NOT_FOR_NODE = /^\/\/ (In a browser|With a bundler|In a test|TensorFlow\.js)\b/;

/** The fenced blocks of a page, each with the line where its code starts. */
export function samplesOf(markdown) {
  return [...markdown.matchAll(/^( *)```(\w*)\n([^]*?)^\1```$/gm)].map((match) => {
    const code = match[3].replace(new RegExp(`^${match[1]}`, 'gm'), '');
    const line = markdown.slice(0, match.index).split('\n').length + 1;
    const isScript = ['js', 'ts'].includes(match[2]);
    return { language: match[2], code, line, isScript, runs: isScript && !NOT_FOR_NODE.test(code) };
  });
}

export const parse = (code) => ts.createSourceFile('sample.ts', code, ts.ScriptTarget.Latest, true);

function isLiteral(node) {
  if (ts.isArrayLiteralExpression(node)) return node.elements.every(isLiteral);
  if (ts.isObjectLiteralExpression(node)) {
    return node.properties.every((each) => each.initializer && isLiteral(each.initializer));
  }
  if (ts.isPrefixUnaryExpression(node)) return isLiteral(node.operand);
  return ts.isLiteralExpression(node) || /^(true|false|null)$/.test(node.getText());
}

/** The comment after a statement, if it is nothing but a value. */
function shownValue(statement, code) {
  const comment = /^ *\/\/ (.*)/.exec(code.slice(statement.end))?.[1];
  const { statements, parseDiagnostics } = parse(`(${comment})`);
  const isValue = parseDiagnostics.length === 0 && isLiteral(statements[0].expression.expression);
  return isValue ? comment : undefined;
}

export function asDynamicImport({ importClause, moduleSpecifier }) {
  const load = `await import(${moduleSpecifier.getText()})`;
  const { name, namedBindings, isTypeOnly } = importClause ?? {};
  if (isTypeOnly) return '';
  if (namedBindings?.name) return `const ${namedBindings.name.text} = ${load};`;
  const names = (namedBindings?.elements ?? [])
    .filter((each) => !each.isTypeOnly)
    .map((each) => `${(each.propertyName ?? each.name).text}: ${each.name.text}`);
  return `const { ${[...names, ...(name ? [`default: ${name.text}`] : [])]} } = ${load};`;
}

function rewrite(statement, code) {
  if (ts.isImportDeclaration(statement)) return asDynamicImport(statement);
  const shown = ts.isExpressionStatement(statement) && shownValue(statement, code);
  if (!shown) return statement.getText();
  const { expression } = statement;
  const isLogged = expression.expression?.getText() === 'console.log';
  return `expectShown(${(isLogged ? expression.arguments[0] : expression).getText()}, ${shown});`;
}

/** A sample's code, which says where it has got to and checks the values that it shows. */
export function instrument(path, { code, line }) {
  const file = parse(code);
  const statements = file.statements.map((statement) => {
    const at = line + file.getLineAndCharacterOfPosition(statement.getStart()).line;
    return `reached(${JSON.stringify(`${path}:${at}`)});\n${rewrite(statement, code)}\n`;
  });
  return statements.join('');
}

/** A module for Node 20 that runs instrumented code. */
export function programAround(body) {
  const runtime = JSON.stringify(new URL('runtime.mjs', import.meta.url));
  const source = `import * as tl from 'tensorloom';
    import { expectShown, finish, reached, reportError } from ${runtime};
    ${body}
    finish();`;
  return transformSync(source, { loader: 'ts', target: 'node20' }).code;
}

/** Each sample is a block inside the one before, so it may use the earlier names or reuse them. */
export function programOf(page, samples) {
  const blocks = samples.map((sample) => `{${instrument(page, sample)}`);
  return programAround(blocks.join('') + '}'.repeat(blocks.length));
}
