// Emits the package's types once, as CommonJS, which both `import` and `require` can refer to.
import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

import { listFiles, writeText } from '../lib/files.mjs';
import { distDir, root } from '../lib/paths.mjs';
import { runNpmTool } from '../lib/process.mjs';
import { modules } from './entries.mjs';

// The types name `Symbol.dispose`, which a user's `lib` setting may not have.
const DISPOSABLE_LIB = '/// <reference lib="esnext.disposable" />';

// They also name these, which only some projects declare. Each merges with the real one, if any.
const WEB_GLOBALS = `interface FileSystemDirectoryHandle { readonly kind: 'directory' }
interface FileSystemFileHandle { readonly kind: 'file' }
interface GPU {}
interface GPUDevice {}
`;

// The shape of that library's messages.
const MESSAGE_TYPE = `type Message<TypeName extends string> = {
    readonly $typeName: TypeName;
    $unknown?: { readonly no: number; readonly wireType: number; readonly data: Uint8Array }[];
};
`;

/** The public types reach the generated ones, and users need not have @bufbuild/protobuf. */
function withoutSchemas(declarations) {
  const rest = declarations
    .replace(/^import .* from "@bufbuild\/protobuf.*\n/gm, '')
    .replace(/^\/\*\*\n( \*.*\n)+?export declare const .*\n/gm, '');
  return `${rest}${MESSAGE_TYPE}export {};\n`;
}

export async function emitDeclarations() {
  const typesDir = join(distDir, 'types');
  rmSync(typesDir, { recursive: true, force: true });
  await runNpmTool('tsc', ['--project', 'tsconfig.build.json']);
  for (const file of listFiles('dist/types/generated/proto', /\.d\.ts$/)) {
    writeText(join(root, file), withoutSchemas(readFileSync(join(root, file), 'utf8')));
  }
  // The compiler reads declaration files but does not emit them.
  for (const file of listFiles('js', /\.d\.ts$/)) {
    const copy = join(typesDir, relative('js', file));
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(join(root, file), copy);
  }
  const scope = { type: 'commonjs', imports: { '#platform': './platform/browser.js' } };
  writeText(join(typesDir, 'package.json'), `${JSON.stringify(scope)}\n`);
  writeText(join(typesDir, 'globals.d.ts'), `${DISPOSABLE_LIB}\n${WEB_GLOBALS}`);
  for (const { name, source } of modules) {
    const text = `/// <reference path="./types/globals.d.ts" />\nexport * from './types/${source.replace(/\.ts$/, '.js')}';\n`;
    writeText(join(distDir, `${name}.d.cts`), text);
    writeText(join(distDir, `${name}.d.mts`), text);
  }
}
