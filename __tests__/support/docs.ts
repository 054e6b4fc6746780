import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './workspace.ts'

export const readProjectFile = (path) => readFileSync(join(ROOT, path), 'utf8')

export const extractCodeBlocks = (markdown, language) =>
  [...markdown.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(([, text]) => text)

export const readCodeBlocks = (page, language) => extractCodeBlocks(readProjectFile(page), language)

/** Returns the YAML blocks under the heading `title` in docs/recipes.md: usually a config, then the steps. */
export const readRecipe = (title) =>
  extractCodeBlocks(readProjectFile('docs/recipes.md').split(`\n## ${title}\n`)[1].split('\n## ')[0], 'yaml')
