import js from '@eslint/js'
import { defineConfig, globalIgnores } from 'eslint/config'
import globals from 'globals'
import ts from 'typescript-eslint'

export default defineConfig(
  globalIgnores(['dist', '.build', '.tools']),
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['src/**'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
    },
  },
  {
    // It gives a promise even for a property that is not async, and a test that drops that cannot fail.
    files: ['__tests__/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        "ExpressionStatement > CallExpression[callee.object.name='fc'][callee.property.name='assert']",
      ],
    },
  },
  {
    // The layer rules see imports. These globals reach the clock, the network and the machine without one.
    files: ['src/{dataset,diagnosis,errors,plan,policy,report,schema,text,values}/**'],
    rules: {
      'no-restricted-globals': ['error', 'performance', 'process', 'fetch', 'setTimeout', 'console'],
      // `Date.UTC` is only arithmetic.
      'no-restricted-syntax': ['error', "Identifier[name='Date']:not(MemberExpression[property.name='UTC'] > .object)"],
    },
  },
)
