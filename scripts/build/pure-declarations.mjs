// Lets a user's bundler drop whatever it does not use from the browser bundle.
//
// No top-level declaration in js/ has an effect besides its value, but a bundler cannot prove that
// of a call, or of a class with computed keys. So each of those becomes a call marked as pure.
import ts from 'typescript';

const isPlainlyPure = (node) =>
  !node || ts.isFunctionLike(node) || ts.isLiteralExpression(node) || ts.isIdentifier(node);

/** Whether `statement` fills in `name`, as esbuild does a namespace and TypeScript an enum. */
function completes(statement, name, source) {
  if (!statement || !ts.isExpressionStatement(statement)) return false;
  const { expression } = statement;
  if (!ts.isCallExpression(expression)) return false;
  const argument = expression.arguments[0]?.getText(source);
  if (argument === `${name} || (${name} = {})`) return true;
  return argument === name && expression.expression.getText(source) === '__export';
}

function valueOf(name, initializer, source) {
  const text = initializer.getText(source);
  // A class takes its name from the property, as it did from the variable.
  return ts.isClassExpression(initializer) ? `{ ${name}: ${text} }.${name}` : text;
}

/** `code` is an ES module from esbuild, which declares everything with `var`, one to a statement. */
export function markDeclarationsPure(code) {
  const source = ts.createSourceFile('bundle.js', code, ts.ScriptTarget.Latest);
  let marked = '';
  let copiedTo = 0;
  source.statements.forEach((statement, index) => {
    const [declaration, another] = statement.declarationList?.declarations ?? [];
    if (!declaration || another || !ts.isIdentifier(declaration.name)) return;
    const { initializer } = declaration;
    const name = declaration.name.text;
    const next = source.statements[index + 1];
    const last = completes(next, name, source) ? next : statement;
    if (last === statement && isPlainlyPure(initializer)) return;
    const start = statement.getStart(source);
    const body =
      last === statement
        ? `(${valueOf(name, initializer, source)})`
        : `{ ${code.slice(start, last.end)} return ${name}; }`;
    marked += `${code.slice(copiedTo, start)}var ${name} = /* @__PURE__ */ (() => ${body})();`;
    copiedTo = last.end;
  });
  return marked + code.slice(copiedTo);
}
