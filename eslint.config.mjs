import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['build', '**/dist', 'js/generated', 'tests/fixtures']),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true, ignoreUsingDeclarations: true },
      ],
    },
  },
  {
    // These declare names for the manual's samples.
    files: ['tests/docs/setup/*'],
    languageOptions: { globals: { tl: 'readonly' } },
    rules: { '@typescript-eslint/no-unused-vars': 'off', 'prefer-const': 'off' },
  },
  { files: ['tests/package/consumer/vitest.*'], languageOptions: { globals: globals.vitest } },
  {
    files: ['**/*.cjs', 'tests/commonjs/**'],
    languageOptions: { sourceType: 'commonjs', globals: globals.jest },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
